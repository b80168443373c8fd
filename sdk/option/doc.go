// Package option turns a tagged struct into checked options. The struct alone
// gives validation, the JSON Schema, the manual's table and the console's form.
//
//	type Config struct {
//		Bucket  string        `json:"bucket-name" required:"true" doc:"The bucket."`
//		Retries int           `json:"retries" default:"5" min:"0" max:"100" doc:"Attempts after the first."`
//		Mode    string        `json:"mode" default:"put" enum:"put,delete" doc:"What to do."`
//		Token   option.Secret `json:"session-token" alias:"security-token" doc:"A temporary credential."`
//		Style   *bool         `json:"path-style" doc:"Put the bucket in the path."`
//	}
//
// # Tags
//
//	json      the option's name; a field without one is not an option
//	doc       a sentence or two for people
//	required  "true" if the option must be given; required text may not be empty
//	default   the value when it is absent, as a job would write it; JSON for a list or a map
//	enum      the allowed values, separated by commas
//	min, max  bounds of a number, a [Duration] or a [Size]
//	alias     other names of the option, separated by commas
//
// The enum, min and max of a list or a map apply to its elements.
//
// # Types
//
// A field is a string, a boolean, a number, a struct, a slice, a map with string
// keys, or one of this package's types. A pointer is nil when its option is
// absent, while a plain struct gets its defaults even then. Embedded structs are
// flattened. An option set to null is absent.
//
// A type with UnmarshalText is written as a string, and its error is reported at
// the option's place in the job. A type of any other shape has UnmarshalJSON and
// a method "JSONSchema() string" that returns its schema as JSON text.
//
// A number or a boolean given for a string keeps its text, and a string that
// holds a number or a boolean fills one.
package option
