// Package sdk is what a plugin for Bucketline is written with.
//
// A plugin moves bytes. It is a config struct, a function that opens it, and two
// or three methods. Schedules, filters, fingerprints, formats, batching and retries
// are the host's. "bucketline plugin new NAME" writes a working one to start from.
//
//   - To read a store, give [SourceInput] a [Source].
//   - To write objects exactly once, give [StagedOutput] a [Stager].
//   - To write objects at least once, give [ObjectOutput] a [Writer].
//   - To send bodies of events to a service, give [StreamOutput] a [Writer].
//   - To send separate events to a service, give [EventOutput] a [Sender].
//
// The same value may also be a [Stater], a [Deleter], a [Locator] or a [Templater].
// Put the roles in a [Plugin], and pass that to [Serve] in main.
//
// # Options
//
// The config struct's tags give validation, with the line and column of a mistake,
// and the plugin's part of "bucketline schema". Package
// [github.com/bucketline/bucketline/sdk/option] lists them.
//
// # Errors
//
// Return an error as it is, and the host tries again. Give it a [Class] when another
// try cannot help. Do not retry inside the plugin.
//
// # Tests
//
// One call of [github.com/bucketline/bucketline/sdk/plugintest.Run] holds a plugin
// to everything that the host relies on.
package sdk
