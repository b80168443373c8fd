package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	"github.com/bucketline/bucketline/host/plugin"
	"github.com/bucketline/bucketline/sdk/plugintest/suite"
)

// A pluginTest is the arguments of "plugin test".
type pluginTest struct {
	app   *app
	suite suite.Suite

	options, outputOptions, misconfigured string
	companion, companionOptions           string
	// redactors take the secrets of each set of options out of a text.
	redactors []func(string) string
}

func (a *app) pluginTestCommand() *cobra.Command {
	test := pluginTest{app: a}
	cmd := &cobra.Command{
		Use:   "test EXECUTABLE",
		Short: "Check that a plugin, in any language, keeps the protocol's rules",
		Long: `Check that a plugin, in any language, keeps the protocol's rules. Give its file, or
the name of one that "plugin list" shows.

The checks write to the store that the options name, under bucketline-test-RANDOM/, and
delete what they wrote if the output can. A service is sent test events.`,
		Example: "  bucketline plugin test ./bucketline-plugin-ftp --options '{host: localhost, password: \"${secret|ftp}\"}'",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return test.run(cmd.Context(), args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&test.options, "options", "", "the plugin's options, as `YAML` or JSON")
	flags.StringVar(&test.outputOptions, "output-options", "", "`YAML` for the output, in place of --options")
	flags.StringVar(&test.misconfigured, "misconfigured", "", "options, as `YAML`, that name a store which does not exist or refuses them")
	flags.StringVar(&test.companion, "companion", "", "the `name` of a plugin that reaches the same store in the role that this one lacks")
	flags.StringVar(&test.companionOptions, "companion-options", "", "the companion's options, as `YAML`")
	flags.BoolVar(&test.suite.ReadOnly, "read-only", false, "check only the input, against the objects that it already has")
	flags.DurationVar(&test.suite.Timeout, "timeout", suite.DefaultTimeout, "the `time` that one check may take")
	return cmd
}

func (t *pluginTest) run(ctx context.Context, subject string) error {
	if t.suite.Timeout <= 0 {
		return usagef("--timeout must be above zero")
	}
	if err := t.prepare(ctx, subject); err != nil {
		return err
	}
	checks, err := t.suite.Checks(ctx)
	if err != nil {
		return errors.New(t.redact(err.Error()))
	}
	tally := map[checkVerdict]int{}
	for _, check := range checks {
		err := check.Run(ctx)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		result := t.judge(check.Name, err)
		tally[result.Verdict]++
		if err := result.print(t.app.json); err != nil {
			return err
		}
	}
	summary := fmt.Sprintf("%d passed, %d failed, %d skipped", tally[passed], tally[failed], tally[skipped])
	if tally[failed] > 0 {
		return errors.New(summary)
	}
	t.app.log.Info(summary)
	return nil
}

// prepare fills the suite from the arguments.
func (t *pluginTest) prepare(ctx context.Context, subject string) error {
	var given []plugin.Command
	if filepath.Base(subject) != subject || strings.HasPrefix(subject, plugin.ExecutablePrefix) {
		command, err := plugin.Executable(subject)
		if err != nil {
			return usageError{err}
		}
		if isBundled(command.Name) {
			return usagef("%s is the name of a bundled plugin, so no job could use %s", command.Name, subject)
		}
		given, subject = append(given, command), command.Name
	}
	catalog, err := t.app.catalog(given...)
	if err != nil {
		return err
	}
	if t.suite.Misconfigured, err = t.parse(t.misconfigured); err != nil {
		return err
	}
	if t.companion != "" {
		companion, err := t.plugin(ctx, catalog, t.companion, t.companionOptions, t.companionOptions)
		if err != nil {
			return err
		}
		t.suite.Companion = &companion
	}
	t.suite.Plugin, err = t.plugin(ctx, catalog, subject, t.options, cmp.Or(t.outputOptions, t.options))
	return err
}

func (t *pluginTest) plugin(ctx context.Context, catalog *plugin.Catalog, name, input, output string) (p suite.Plugin, err error) {
	if p.Input, err = t.parse(input); err != nil {
		return p, err
	}
	if p.Output, err = t.parse(output); err != nil {
		return p, err
	}
	p.Start = func() (grpc.ClientConnInterface, func(), error) {
		return catalog.Connect(context.WithoutCancel(ctx), name, t.redact) // an interrupted check still cleans up
	}
	_, err = describePlugin(ctx, catalog, name)
	return p, err
}

// parse turns options into JSON with their secrets filled in.
func (t *pluginTest) parse(options string) ([]byte, error) {
	if options == "" {
		return nil, nil
	}
	text, err := yaml.YAMLToJSON([]byte(options))
	if err != nil {
		return nil, usagef("the options are not YAML: %s", yaml.FormatError(err, false, false))
	}
	text, redact, err := t.app.secrets.Fill(text)
	if err != nil {
		return nil, usageError{err}
	}
	t.redactors = append(t.redactors, redact)
	return text, nil
}

func (t *pluginTest) redact(text string) string {
	for _, redact := range t.redactors {
		text = redact(text)
	}
	return text
}

type checkVerdict string

const (
	passed  checkVerdict = "pass"
	failed  checkVerdict = "fail"
	skipped checkVerdict = "skip"
)

// A checkResult is one line of "plugin test".
type checkResult struct {
	Check   string       `json:"check"`
	Verdict checkVerdict `json:"verdict"`
	Reason  string       `json:"reason,omitempty"`
}

func (t *pluginTest) judge(check string, err error) checkResult {
	if err == nil {
		return checkResult{Check: check, Verdict: passed}
	}
	result := checkResult{Check: check, Verdict: failed, Reason: t.redact(err.Error())}
	if _, ok := errors.AsType[suite.Skip](err); ok {
		result.Verdict = skipped
	}
	return result
}

func (r checkResult) print(asJSON bool) error {
	if asJSON {
		return printJSON(os.Stdout, r)
	}
	line := string(r.Verdict) + "  " + r.Check
	if r.Reason != "" {
		line += ": " + printable(r.Reason)
	}
	_, err := fmt.Println(line)
	return err
}
