module github.com/bucketline/bucketline/tools/buf

go 1.26.8
