// Package sdk is what a plugin for Bucketline is written with.
//
// A plugin moves bytes. It is a config struct, a function that opens it, and two
// or three methods: those of a [Source], a [Stager], a [Writer] or a [Sender].
// Schedules, filters, fingerprints, formats, batching and retries are the host's.
package sdk
