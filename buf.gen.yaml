version: v2
plugins:
  - local: [go, tool, -modfile=tools/buf/go.mod, protoc-gen-go]
    out: proto
    opt: paths=source_relative
  - local: [go, tool, -modfile=tools/buf/go.mod, protoc-gen-go-grpc]
    out: proto
    opt: paths=source_relative
