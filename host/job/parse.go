package job

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits of a job. The parser's time grows with the square of a map's size and of
// the nesting, so tokens and depth are counted before it starts.
const (
	// MaxSize is the most bytes in a job's text.
	MaxSize   = 512 << 10
	maxTokens = 30_000
	maxDepth  = 100
	// maxCopied bounds the weight of what aliases and context values add.
	maxCopied = 16 << 20
)

// YAML would take the braces of an unquoted {{name}} or ${a.b} for those of a map.
// While it is parsed, two noncharacters stand in for them; columns stay the same.
const openMask, closeMask = "\uFDD0", "\uFDD1"

var (
	mask        = strings.NewReplacer("{", openMask, "}", closeMask)
	unmask      = strings.NewReplacer(openMask, "{", closeMask, "}")
	placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{[^{}\n"']*\}`) })
)

// A syntaxFault ends the reading of a job.
type syntaxFault struct {
	position
	message string
}

func errorAt(t *token.Token, format string, args ...any) *syntaxFault {
	return &syntaxFault{positionOf(t), unmask.Replace(fmt.Sprintf(format, args...))}
}

var fileStart = position{line: 1, column: 1}

func positionOf(t *token.Token) position {
	if t == nil || t.Position == nil {
		return fileStart
	}
	return position{line: max(t.Position.Line, 1), column: max(t.Position.Column, 1)}
}

// parse reads YAML, of which JSON is a part.
func parse(saved []byte) (*node, *syntaxFault) {
	text, fault := plainText(saved)
	if fault != nil {
		return nil, fault
	}
	text = variable().ReplaceAllStringFunc(text, mask.Replace)
	text = placeholder().ReplaceAllStringFunc(text, mask.Replace)
	tokens := lexer.Tokenize(text)
	if fault := checkTokens(tokens); fault != nil {
		return nil, fault
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return nil, explainSyntax(err)
	}
	var body ast.Node
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if body != nil {
			return nil, errorAt(cmp.Or(doc.Start, doc.Body.GetToken()), "a file holds one job, and a second document starts here")
		}
		body = doc.Body
	}
	if body == nil {
		return nil, &syntaxFault{fileStart, "the job is empty; it needs a name, an input and an output"}
	}
	b := builder{anchors: map[string]*node{}}
	return b.build(body, 0)
}

// plainText undoes what editors do to a file: byte-order marks, UTF-16 and CRLF.
func plainText(saved []byte) (string, *syntaxFault) {
	if len(saved) > MaxSize {
		return "", &syntaxFault{fileStart, fmt.Sprintf("a job can be at most %d KiB", MaxSize>>10)}
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(withoutBOM(saved)))
	at := fileStart
	for i, r := range text {
		switch {
		case r == '\n':
			at = position{line: at.line + 1, column: 0}
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)):
			return "", &syntaxFault{at, "this is not UTF-8; save the job as UTF-8"}
		case r != '\t' && unicode.IsControl(r), strings.ContainsRune(openMask+closeMask, r):
			return "", &syntaxFault{at, fmt.Sprintf("a job cannot hold the character %U; it must be YAML or JSON text", r)}
		}
		at.column++
	}
	return text, nil
}

// withoutBOM drops a byte-order mark, and turns UTF-16 that has one into UTF-8.
func withoutBOM(saved []byte) []byte {
	text, _, _ := transform.Bytes(textunicode.BOMOverride(transform.Nop), saved) // these decoders never fail
	return text
}

func checkTokens(tokens token.Tokens) *syntaxFault {
	if len(tokens) > maxTokens {
		return errorAt(tokens[maxTokens], "a job can have at most %d keys, values and punctuation marks; put long tables in a lookup file", maxTokens)
	}
	brackets, dashes := 0, 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(brackets-1, 0)
		case token.SequenceEntryType, token.MappingKeyType:
			if t.Prev == nil || t.Prev.Position.Line != t.Position.Line {
				dashes = 0
			}
			dashes++
		}
		if max(brackets, dashes) > maxDepth {
			return tooDeep(t)
		}
	}
	return nil
}

func tooDeep(t *token.Token) *syntaxFault {
	return errorAt(t, "a job can be nested at most %d deep", maxDepth)
}

// explainSyntax puts the parser's commonest complaints in terms of their usual cause.
func explainSyntax(err error) *syntaxFault {
	var fault yaml.Error
	if !errors.As(err, &fault) {
		return &syntaxFault{fileStart, "this is not YAML or JSON"}
	}
	message := fault.GetMessage()
	switch {
	case strings.Contains(message, "'\t'"), strings.Contains(message, "tab character"):
		message = "YAML cannot be indented with tabs; use spaces"
	case strings.Contains(message, "unknown escape character"):
		message = "a backslash in double quotes starts an escape; use single quotes, or double the backslash"
	case strings.Contains(message, "mapping value is not allowed"):
		message = `a key cannot start here; check the indentation, and quote a value that holds ": "`
	case strings.Contains(message, "value is not allowed in this context"):
		message = "a value cannot start here; check the indentation and the quotes"
	case strings.Contains(message, "non-map value is specified"), strings.Contains(message, "unexpected key name"):
		message = `expected "key: value" here; is a colon missing, or the space after it?`
	}
	return errorAt(fault.GetToken(), "%s", message)
}
