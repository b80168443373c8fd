package job

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bucketline/bucketline/sdk/option"
)

// readOptions returns the host's options in n, and whether they are free of faults.
func readOptions[T any](l *loader, n *node) (T, bool) {
	options, err := option.DecodeWith[T](n.json(), l.resolver(n, false))
	sound := true
	for part := range n.all() {
		if part.holdsSecret() && part.filled == nil && !part.excused {
			l.failf(part, "%s: a secret here could reach events, keys or logs; it belongs in a plugin's option, or in one that is meant for a secret", lastName(part.path()))
		}
		sound = sound && (!part.excused || part.filled != nil)
	}
	l.locate(n, err, l.job.hidden)
	return options, sound && err == nil
}

// resolver returns what turns each text under base into the value that this machine uses.
func (l *loader) resolver(base *node, ofPlugin bool) option.Rewrite {
	return func(path []string, format, text string) string {
		n, rest := base.find(path)
		if len(rest) > 0 || n.excused {
			return text
		}
		switch {
		case format == option.FormatFile && n.holdsSecret():
			l.failf(n, "%s: the name of a file cannot come from a secret", lastName(n.path()))
		case format == option.FormatFile && n.text != "":
			l.resolveFile(n)
		case format == option.FormatPath && n.text != "":
			l.resolvePath(n)
		case format == option.FormatSecret && !n.holdsSecret() && n.text != "":
			l.keepLiteralSecret(n)
		case format == option.FormatSecret, ofPlugin:
			l.noteCredential(n)
			l.fillSecrets(n, format)
		}
		if n.filled != nil {
			return *n.filled
		}
		return n.text // where True has kept its capital
	}
}

// fillSecrets sets n.filled. In a template, what comes from outside the job is
// escaped, so that it is never taken for a placeholder.
func (l *loader) fillSecrets(n *node, format string) {
	if n.kind != kindText || n.pieces == nil {
		return
	}
	pieces := slices.Clone(n.pieces)
	for i, p := range pieces {
		if p.secret != "" {
			p.text = l.secret(n, p)
		}
		switch outside := p.secret != "" || p.verbatim; {
		case format == option.FormatText && outside:
			p.text = strings.ReplaceAll(p.text, "${", "$${")
		case format != option.FormatText && !outside && p.text == secretOpening:
			p.text = p.text[1:] // with the "$" before it, "$${secret|" becomes "${secret|"
		}
		pieces[i] = p
	}
	n.filled = new(joinPieces(pieces))
}

// secret returns the value of a piece of n, or a stand-in if there is none.
func (l *loader) secret(n *node, p piece) string {
	value, err := l.secrets.value(p.secret)
	switch {
	case err == nil:
		l.job.hidden.add(value)
		return value
	case l.secrets.Elsewhere:
		n.excused = true
		return p.secret // A template would take its own text for a placeholder.
	default:
		l.fail(n, err)
	}
	return p.text
}

func (l *loader) keepLiteralSecret(n *node) {
	l.fillSecrets(n, option.FormatSecret)
	if n.filled == nil {
		n.filled = new(n.text)
	}
	n.kind, n.text = kindText, "" // no digest depends on it
	l.noteLiteralSecret(n, *n.filled)
}

var (
	// A NATS URL has its token where others have a user's name.
	credentialInURL  = regexp.MustCompile(`(\w://[^/:@\s]*:)([^/@\s]+)@|(\b(?:nats|tls)://)([^/:@\s]+)@`)
	credentialHeader = regexp.MustCompile(`(?i)(authorization|api-?key|token)$`)
)

// noteCredential finds what is plainly a credential in an option that need not hold one: a URL's password, or a header's value.
func (l *loader) noteCredential(n *node) {
	var credential, rest string
	if match := credentialInURL.FindStringSubmatch(n.text); match != nil {
		credential, rest = match[2]+match[4], credentialInURL.ReplaceAllString(n.text, "$1$3@")
	} else if n.parent.key == "headers" && credentialHeader.MatchString(n.key) {
		credential = n.text
	}
	if credential != "" && !strings.Contains(credential, "${") {
		n.withoutCredential = &rest
		l.noteLiteralSecret(n, credential)
	}
}

func (l *loader) noteLiteralSecret(n *node, value string) {
	// A shorter one is a stand-in such as "test", and hiding it would garble messages.
	const shortestHidden = 8
	if len(value) >= shortestHidden {
		l.job.hidden.add(value)
	}
	name := lastName(n.path())
	message := fmt.Sprintf("%s: a deployed job cannot hold a secret's value; write ${secret|NAME}", name)
	l.job.LiteralSecrets = append(l.job.LiteralSecrets, l.problem(n.position, n.path(), message))
}

func (l *loader) resolveFile(n *node) {
	if !slices.Contains(l.job.Files, n.text) {
		l.job.Files = append(l.job.Files, n.text)
	}
	path, err := l.sourceOf(n).FindFile(n.text)
	if err != nil {
		l.failf(n, "%s: %w", lastName(n.path()), err)
		return
	}
	n.filled = &path
}

func (l *loader) resolvePath(n *node) {
	written := n.text
	if n.filled != nil {
		written = *n.filled
	}
	path, err := l.sourceOf(n).Abs(written)
	switch {
	case err != nil:
		l.failf(n, "%s: %w", lastName(n.path()), err)
	case !n.holdsSecret():
		n.kind, n.text = kindText, path // the same words in another folder are another input
	case n.filled != nil:
		n.filled = &path
	}
}

// Abs returns the place on this machine of a path as the job writes it.
func (s Source) Abs(path string) (string, error) {
	if path == "~" || strings.HasPrefix(path, "~/") {
		home, err := os.UserHomeDir()
		return filepath.Join(home, path[1:]), err
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.Dir, path)
	}
	return filepath.Abs(path)
}

// FindFile returns the place on this machine of a file that the job names.
func (s Source) FindFile(written string) (string, error) {
	if s.File != nil {
		return s.File(written)
	}
	path, err := s.Abs(written)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("there is no file %s", path)
	case err == nil && info.IsDir():
		return "", fmt.Errorf("%s is a folder, not a file", path)
	}
	return path, err
}
