package batch_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/bucketline/bucketline/host/batch"
	"github.com/bucketline/bucketline/sdk/option"
)

func TestNewNamesTheOptionThatIsWrong(t *testing.T) {
	const deletes = `"mode":"delete","object-name":{"field":"k"},`
	for _, c := range []struct {
		sink                   batch.Sink
		options, path, message string
	}{
		{stream, `"object-name":{"name":"a"}`, "object-name", "no named objects"},
		{stream, `"batch":{"use-document-marker":true}`, "batch.use-document-marker", "no named objects"},
		{events, `"preprocessors":["gzip"]`, "preprocessors", "separate events"},
		{events, `"batch":{"header":"a"}`, "batch.header", "separate events"},
		{binary, `"input-field":"a"`, "input-field", "no events"},
		{binary, `"object-name":{"name":"${a}"}`, "object-name.name", "no events"},
		{batch.Sink{Kind: batch.Events, Binary: true}, ``, "", "gives none"},
		{objects, deletes + `"preprocessors":["gzip"]`, "preprocessors", "writes nothing"},
		{objects, `"mode":"delete"`, "mode", "needs an object-name"},
		{objects, `"disable-object-name-guid":true`, "disable-object-name-guid", "needs an object-name"},
		{objects, `"object-name":{}`, "object-name", "either name or field"},
		{objects, `"object-name":{"field":"a[*]"}`, "object-name.field", "no single field"},
		{objects, `"object-name":{"name":"${a"}`, "object-name.name", "no closing"},
		{objects, `"object-name":{"name":"a\tb"}`, "object-name.name", "control characters"},
		{objects, `"object-name":{"name":"a/"},"disable-object-name-guid":true`, "object-name", `end in "/"`},
		{objects, `"global-prefix":"../"`, "global-prefix", `".." segment`},
		{objects, `"guid-suffix":"${stat|__SCHEMA_NUMBER}"`, "guid-suffix", "needs track-schema"},
		{objects, `"batch":{"mode":"fixed"}`, "batch.mode", "needs a fixed-size"},
		{objects, `"batch":{"footer":"${a}"}`, "batch.footer", "many events"},
		{objects, `"batch":{"wrap-as-json":true},"framing":"length"`, "framing", "wrap-as-json"},
		{stream, `"preprocessors":["parquet"]`, "preprocessors.0", "named objects"},
		{objects, `"preprocessors":["parquet"],"batch":{"header":"a"}`, "batch.header", "layout of its own"},
		{objects, `"preprocessors":[{"parquet":{"unknown-fields":"drop"}}]`, "preprocessors.0.parquet.unknown-fields", "needs a schema"},
		{objects, `"preprocessors":["gzip","base64"]`, "preprocessors.1", "must be the first"},
	} {
		_, err := newLayout("{"+c.options+"}", c.sink)
		problem, ok := errors.AsType[*option.Error](err)
		if !ok || strings.Join(problem.Path, ".") != c.path || !strings.Contains(problem.Message, c.message) {
			t.Errorf("%s: got %v, want %q at %q", c.options, err, c.message, c.path)
		}
	}
}
