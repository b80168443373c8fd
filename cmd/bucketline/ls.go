package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bucketline/bucketline/host/action"
	"github.com/bucketline/bucketline/host/browse"
	"github.com/bucketline/bucketline/host/plugin"
	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

const (
	s3Scheme = "s3://"
	// A shell waits this long for at most this many completions.
	completionTimeout = 3 * time.Second
	maxCompletions    = 1000
)

// A browser is the flags of ls.
type browser struct {
	*app
	endpoint, region, profile string
	anonymous                 bool
	options                   []string
	recursive, versions       bool
	from, to, zone            string
}

func (a *app) lsCommand() *cobra.Command {
	b := &browser{app: a}
	cmd := &cobra.Command{
		Use:   "ls [URL]",
		Short: "List buckets, folders, objects or versions",
		Long:  "List buckets, folders, objects or versions.\n\nURL is s3://BUCKET/PREFIX, a local folder, or PLUGIN://PREFIX. Without one, the buckets are listed.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return b.print(cmd.Context(), append(args, s3Scheme)[0])
		},
		ValidArgsFunction: b.complete,
	}
	flags := cmd.Flags()
	flags.StringVar(&b.endpoint, "endpoint", "", "the `URL` of an S3-compatible store")
	flags.StringVar(&b.region, "region", "", "the bucket's region")
	flags.StringVar(&b.profile, "profile", "", "an AWS profile")
	flags.BoolVar(&b.anonymous, "anonymous", false, "send no credentials")
	flags.StringArrayVarP(&b.options, "option", "o", nil, "any other option of the plugin, as `name=value`; may be repeated")
	flags.BoolVarP(&b.recursive, "recursive", "r", false, "list the objects in all folders below")
	flags.BoolVar(&b.versions, "versions", false, "list every version")
	flags.StringVar(&b.from, "from", "", "only what was modified at this `time` or later")
	flags.StringVar(&b.to, "to", "", "only what was modified before this `time`")
	flags.StringVar(&b.zone, "zone", "UTC", "the time `zone` of --from, --to and the listing")
	return cmd
}

func (b *browser) print(ctx context.Context, url string) error {
	var named action.Zone
	if err := named.UnmarshalText([]byte(b.zone)); err != nil {
		return usagef("--zone: %w", err)
	}
	zone := named.Location()
	from, err := timeFlag("--from", b.from, zone)
	if err != nil {
		return err
	}
	to, err := timeFlag("--to", b.to, zone)
	if err != nil {
		return err
	}
	if !to.IsZero() && !from.Before(to) {
		return usagef("--from must be before --to, which is not included; a date stands for the start of its day")
	}
	found := false
	err = b.list(ctx, url, func(e browse.Entry) error {
		if !e.Folder && (e.Modified.Before(from) || !to.IsZero() && !e.Modified.Before(to)) {
			return nil
		}
		found, e.Modified = true, e.Modified.In(zone)
		return b.printEntry(e)
	})
	if err == nil && !found {
		b.log.Info("found nothing at " + url)
	}
	return err
}

func (b *browser) printEntry(e browse.Entry) (err error) {
	switch {
	case b.json:
		return printJSON(os.Stdout, e)
	case e.Folder:
		_, err = fmt.Printf("%39s  %s\n", "", printable(e.URL))
	case e.Version != "":
		_, err = fmt.Printf("%-25s %13d  %s  %s\n", e.Modified.Format(time.RFC3339), e.Size, printable(e.URL), printable(e.Version))
	default:
		_, err = fmt.Printf("%-25s %13d  %s\n", e.Modified.Format(time.RFC3339), e.Size, printable(e.URL))
	}
	return err
}

// timeFlag gives the zero time for a flag that is not set.
func timeFlag(name, text string, zone *time.Location) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	t, err := option.ParseTime(text, zone)
	if err != nil {
		return t, usagef("%s: %w", name, err)
	}
	return t, nil
}

func (b *browser) complete(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	const directive = cobra.ShellCompDirectiveNoSpace | cobra.ShellCompDirectiveNoFileComp
	switch {
	case len(args) > 0:
		return nil, directive
	case !strings.HasPrefix(typed, s3Scheme) && strings.HasPrefix(s3Scheme, typed):
		return []string{s3Scheme}, directive
	case !strings.HasPrefix(typed, s3Scheme):
		return nil, cobra.ShellCompDirectiveFilterDirs
	}
	url := typed
	if !strings.Contains(typed[len(s3Scheme):], "/") { // the bucket's name is not finished
		url = s3Scheme
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	var found []string
	b.recursive, b.versions = false, false
	_ = b.list(ctx, url, func(e browse.Entry) error { // What was found before an error is still worth offering.
		if strings.HasPrefix(e.URL, typed) && printable(e.URL) == e.URL {
			found = append(found, e.URL)
		}
		if len(found) == maxCompletions {
			return browse.ErrEnough
		}
		return nil
	})
	return found, directive
}

func (b *browser) list(ctx context.Context, url string, each func(browse.Entry) error) error {
	source, prefix, err := b.open(ctx, url)
	if err != nil {
		return err
	}
	defer source.Close()
	query := sdk.Query{Prefix: prefix, Delimiter: "/", Versions: b.versions}
	if b.recursive {
		query.Delimiter = ""
	}
	return browse.List(ctx, source, query, each)
}

// open starts the plugin that a URL calls for.
func (b *browser) open(ctx context.Context, url string) (source *plugin.Instance, prefix string, err error) {
	options := map[string]string{}
	name, rest, isURL := strings.Cut(url, "://")
	switch {
	case name == "s3" && isURL:
		options = map[string]string{"url": url, "endpoint": b.endpoint, "region": b.region, "profile": b.profile}
		maps.DeleteFunc(options, func(_, value string) bool { return value == "" })
		if b.anonymous {
			options["anonymous"] = "true"
		}
	case name != "file" && isURL:
		prefix = rest
	default:
		name = "file"
		if options["path"], prefix, err = localFolder(strings.TrimPrefix(url, "file://")); err != nil {
			return nil, "", err
		}
	}
	if err := addPairs(options, "--option", b.options); err != nil {
		return nil, "", err
	}
	text, err := json.Marshal(options)
	if err != nil {
		return nil, "", err
	}
	catalog, err := b.catalog()
	if err != nil {
		return nil, "", err
	}
	if !slices.Contains(catalog.Names(), name) {
		return nil, "", usagef("no plugin lists %s:// URLs; put bucketline-plugin-%[1]s in a --plugins folder", name)
	}
	source, err = catalog.Open(ctx, plugin.Config{Name: name, Role: sdk.RoleSource, Options: text})
	if _, wrong := errors.AsType[*option.Error](err); wrong {
		err = usageError{err}
	}
	return source, prefix, err
}

// localFolder gives the folder to list for a path, and a file's name as the prefix in it.
func localFolder(path string) (folder, prefix string, err error) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		path, prefix = filepath.Split(path)
	}
	folder, err = filepath.Abs(path)
	return folder, prefix, err
}
