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
	"unicode/utf8"
)

const secretEnvPrefix = "BUCKETLINE_SECRET_"

// Secrets finds the value of ${secret|name}: in the environment, as
// BUCKETLINE_SECRET_NAME, or else in a file of that name.
type Secrets struct {
	// Dir holds one file for each secret. It may be empty.
	Dir string
	// Elsewhere says that the job will run on another machine, so a secret that is
	// missing here is no problem. Such a job is checked, but not fit to run.
	Elsewhere bool
}

// A MissingSecretError says that this machine lacks a secret.
type MissingSecretError struct{ Name string }

func (e *MissingSecretError) Error() string {
	return fmt.Sprintf("the secret %q is not set; set %s, or put it in a file of that name in the --secrets folder", e.Name, secretVariable(e.Name))
}

func secretVariable(name string) string {
	return secretEnvPrefix + strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))
}

// validSecretName also keeps a name from leading out of the folder.
func validSecretName(name string) bool {
	return !strings.HasPrefix(name, ".") && ValidName(strings.ReplaceAll(name, ".", "-"))
}

func (s Secrets) value(name string) (string, error) {
	value := os.Getenv(secretVariable(name))
	if value == "" && s.Dir != "" {
		saved, err := os.ReadFile(filepath.Join(s.Dir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("cannot read the secret %q: %w", name, err)
		}
		value = strings.TrimRight(string(withoutBOM(saved)), "\r\n")
	}
	if value == "" {
		return "", &MissingSecretError{name}
	}
	if !utf8.ValidString(value) {
		return "", fmt.Errorf("the secret %q is not UTF-8 text", name)
	}
	return value, nil
}

var secretInJSON = regexp.MustCompile(`\$?\$\{secret\|[\w.-]+\}`)

// Fill puts this machine's secrets into an [Output]'s StorableOptions. It also
// returns what hides them in a message.
func (s Secrets) Fill(options []byte) (filled []byte, redact func(string) string, err error) {
	var hidden redactor
	filled = secretInJSON.ReplaceAllFunc(options, func(reference []byte) []byte {
		name, unescaped := strings.CutPrefix(strings.TrimSuffix(string(reference), "}"), secretOpening)
		if !unescaped {
			return reference[1:]
		}
		value, missing := s.value(name)
		if missing != nil {
			err = missing
			return reference
		}
		hidden.add(value)
		return escapeForJSON(value)
	})
	return filled, hidden.redact, err
}

// Names lists the secrets that this machine has, in order.
func (s Secrets) Names() ([]string, error) {
	var names []string
	for _, entry := range os.Environ() {
		variable, value, _ := strings.Cut(entry, "=")
		if name, ok := strings.CutPrefix(variable, secretEnvPrefix); ok && value != "" {
			names = append(names, strings.ToLower(strings.ReplaceAll(name, "_", "-")))
		}
	}
	if s.Dir != "" {
		entries, err := os.ReadDir(s.Dir)
		if err != nil {
			return nil, fmt.Errorf("cannot list the secrets: %w", err)
		}
		for _, entry := range entries {
			if !entry.IsDir() {
				names = append(names, entry.Name())
			}
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !validSecretName(name) })
	slices.Sort(names)
	return slices.Compact(names), nil
}

// Values gives the values of this machine's secrets, for keeping them out of what is shown.
func (s Secrets) Values() (values []string, err error) {
	names, err := s.Names()
	for _, name := range names {
		if value, unusable := s.value(name); unusable == nil {
			values = append(values, value)
		}
	}
	return values, err
}
