package console

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bucketline/bucketline/host/job"
)

// shortestHidden spares stand-ins such as "test", and hiding them would garble everything.
// A job still hides its own secrets at any length.
const shortestHidden = 8

var secretPiece = regexp.MustCompile(`[\pL\pN]+`)

// A veil hides all the secrets of this worker, since a draft can come upon those that it does not name.
type veil struct {
	secrets []string
	pattern *regexp.Regexp
	// errorsOnly spares the names in a status, which its links are made of.
	errorsOnly bool
}

// veil reads the secrets anew, as jobs do.
func (c *console) veil() veil {
	secrets, _ := c.Machine.Secrets.Values() // Without its folder, no job gets those secrets either.
	return newVeil(append(secrets, c.access.Token, os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_SESSION_TOKEN")))
}

func newVeil(secrets []string) veil {
	var forms []string
	for _, secret := range secrets {
		if len(secret) >= shortestHidden {
			forms = append(forms, job.Spellings(strings.ToValidUTF8(secret, ""))...)
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for i, form := range forms {
		forms[i] = regexp.QuoteMeta(form)
	}
	// There is always the token. A host name comes back in lower case.
	return veil{secrets: secrets, pattern: regexp.MustCompile("(?i)" + strings.Join(forms, "|"))}
}

// withPieces also hides the words of the chosen secrets. One that a draft gives as a
// URL or a path is cut at its punctuation, and a piece comes back as a host or a bucket.
func (v veil) withPieces(chosen func(secret string) bool) veil {
	all := slices.Clone(v.secrets)
	for _, secret := range v.secrets {
		if chosen(secret) {
			all = append(all, secretPiece.FindAllString(secret, -1)...)
		}
	}
	return newVeil(all)
}

// pieceVeil hides every piece of every secret.
func (c *console) pieceVeil() veil { return c.veil().withPieces(func(string) bool { return true }) }

// errorVeil does so in a status's errors alone.
func (c *console) errorVeil() veil {
	v := c.pieceVeil()
	v.errorsOnly = true
	return v
}

// errorFields are those of a status, a worker or a run that tell of errors.
var errorFields = []string{"error", "problems", "unable", "troubles"}

func inError(place jsontext.Pointer) bool {
	return slices.Contains(errorFields, place.LastToken()) || slices.Contains(errorFields, place.Parent().LastToken())
}

func (v veil) text(text string) string { return v.pattern.ReplaceAllLiteralString(text, "[secret]") }

// hide gives a value as a line of JSON, with the secrets taken out of each string.
func hide[T any](v veil, value T) (json.RawMessage, error) {
	plain, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	var hidden bytes.Buffer
	in, out := jsontext.NewDecoder(bytes.NewReader(plain)), jsontext.NewEncoder(&hidden, jsontext.AllowDuplicateNames(true))
	for {
		token, err := in.ReadToken()
		if errors.Is(err, io.EOF) {
			return hidden.Bytes(), nil
		} else if err != nil {
			return nil, err
		}
		if token.Kind() == '"' {
			text := token.String()
			if len(text) >= shortestHidden && (!v.errorsOnly || inError(in.StackPointer())) {
				text = v.text(text)
			}
			token = jsontext.String(text)
		}
		if err := out.WriteToken(token); err != nil {
			return nil, err
		}
	}
}
