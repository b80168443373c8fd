package option_test

import (
	"fmt"

	"github.com/bucketline/bucketline/sdk/option"
)

func ExampleDecode() {
	type Retry struct {
		Retries int             `json:"retries" default:"5" min:"0" max:"100"`
		Timeout option.Duration `json:"timeout" default:"30s" min:"1s"`
	}
	type Config struct {
		Bucket   string              `json:"bucket-name" required:"true"`
		Prefixes option.List[string] `json:"prefixes"`
		Token    option.Secret       `json:"session-token" alias:"security-token"`
		Retry    Retry               `json:"retry"`
	}

	config, err := option.Decode[Config]([]byte(`{"bucket-name": 2024, "prefixes": "logs/", "security-token": "abc"}`))
	fmt.Printf("%+v %v\n", config, err)

	_, err = option.Decode[Config]([]byte(`{"bucketname": "raw", "retry": {"retries": 500, "timeout": "soon"}}`))
	fmt.Println(err)
	// Output:
	// {Bucket:2024 Prefixes:[logs/] Token:[secret] Retry:{Retries:5 Timeout:30s}} <nil>
	// bucketname: unknown option "bucketname"; did you mean "bucket-name"?
	// retry.retries: must be at most 100
	// retry.timeout: expected a duration such as 30s, 15m, 6h30m or "30 days"
}

func ExampleOneOf() {
	type Gzip struct {
		Level int `json:"level" default:"5"`
	}
	type Codec struct {
		option.OneOf
		Gzip *Gzip     `json:"gzip"`
		Zstd *struct{} `json:"zstd"`
	}

	codecs, _ := option.Decode[[]Codec]([]byte(`["gzip", {"gzip": {"level": 1}}, "zstd"]`))
	fmt.Println(codecs[0].Gzip.Level, codecs[1].Gzip.Level, codecs[2].Zstd != nil)
	// Output: 5 1 true
}

func ExampleSchema() {
	type Config struct {
		Token option.Secret `json:"token" doc:"The API token."`
		Mode  string        `json:"mode" default:"put" enum:"put,delete"`
	}
	fmt.Printf("%s\n", option.Schema[Config]())
	// Output:
	// {"type":"object","properties":{"token":{"type":"string","description":"The API token.","format":"secret"},"mode":{"type":"string","default":"put","enum":["put","delete"]}},"additionalProperties":false}
}

func ExampleCheck() {
	schema := []byte(`{"type": "object", "properties": {"mode": {"enum": ["put", "delete"]}}}`)
	fmt.Println(option.Check(schema, []byte(`{"mode": "delte"}`)))
	// Output: mode: there is no "delte"; did you mean "delete"?
}

func ExampleUnder() {
	err := option.Errorf("fixed-size", "is needed in mode %s", "fixed")
	fmt.Println(option.Under("batch", err))
	// Output: batch.fixed-size: is needed in mode fixed
}

func ExampleText() {
	subject, _ := option.ParseText("logs.${service||unknown}.$${literal}")
	fmt.Println(subject.Placeholders())
	fmt.Println(subject.Fill([]string{"web"}))
	// Output:
	// [${service||unknown}]
	// logs.web.${literal}
}

func ExampleNames() {
	type Connection struct {
		Token option.Secret `json:"session-token" alias:"security-token"`
	}
	type Config struct {
		Connection
		Bucket string `json:"bucket-name"`
	}
	fmt.Println(option.Names[Config]())
	// Output: [session-token security-token bucket-name]
}
