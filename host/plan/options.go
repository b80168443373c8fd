// Package plan lists a store, chooses the objects to read and packs them into tasks.
package plan

import (
	"regexp"

	"github.com/bucketline/bucketline/sdk/option"
)

// Options are the input options that choose objects.
type Options struct {
	Mode                  Mode                       `json:"mode" default:"list-and-download-objects" enum:"list-and-download-objects,download-objects,list-objects,list-and-download,download,list" doc:"Read what is listed, read exact names, or give one event for each listed object."`
	ObjectNames           option.List[Name]          `json:"object-names" doc:"Prefixes, or exact keys when downloading. None means all. ${any} stands for one path segment, and ${time|%Y/%m/%d} for each step of the run's time range."`
	IncludeRegex          option.List[regexp.Regexp] `json:"include-regex" doc:"Read only keys that match one of these."`
	ExcludeRegex          option.List[regexp.Regexp] `json:"exclude-regex" doc:"Skip keys that match one of these."`
	TimestampMode         *TimestampMode             `json:"timestamp-mode" doc:"Where an object's time comes from: none, last-modified (the default, once a time is needed) or {blob-name-pattern: REGEX} with the groups Y, m, d, H, M and S."`
	MaximumAge            option.Duration            `json:"maximum-age" doc:"Skip objects older than this."`
	Lateness              option.Duration            `json:"lateness" default:"24h" doc:"With fingerprinting, how far before its start a window looks for late objects."`
	Fingerprinting        *bool                      `json:"fingerprinting" doc:"Read each object once, and again when it changes. On by default when listing and downloading, unless the output is print."`
	MaximumFingerprintAge option.Duration            `json:"maximum-fingerprint-age" default:"30d" doc:"Forget an object that has not been listed for this long."`
}

// A Mode says whether objects are listed, downloaded or both.
type Mode string

// Lists reports whether the names are prefixes rather than keys.
func (m Mode) Lists() bool { return m != "download-objects" && m != "download" }

// Downloads reports whether the objects' contents are read.
func (m Mode) Downloads() bool { return m != "list-objects" && m != "list" }
