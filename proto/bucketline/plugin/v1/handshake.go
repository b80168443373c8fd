// Package pluginv1 is version 1 of the protocol between the host and its plugins.
package pluginv1

// ProtocolVersion is the second field of the line with which a plugin greets its host.
const ProtocolVersion = 1

// The variables that the host sets for a plugin process.
const (
	// EnvCookie holds Cookie. It tells a plugin that a host started it, and is no secret.
	EnvCookie = "BUCKETLINE_PLUGIN"
	Cookie    = "bucketline.plugin"

	// EnvLifeline holds the number of a file descriptor that ends when the host does.
	EnvLifeline = "BUCKETLINE_PLUGIN_LIFELINE"

	// EnvStdout holds the number of a file descriptor for the host's own stdout.
	EnvStdout = "BUCKETLINE_PLUGIN_STDOUT"
)

// The sizes that both ends give their transport.
const (
	// ChunkSize is the most data in one frame of Read or Write.
	ChunkSize = 256<<10 - 4<<10
	// MaxReply is the largest message that the host takes from a plugin.
	MaxReply = 16 << 20
	// StreamWindow is also the most memory that a stalled stream holds.
	StreamWindow = 1 << 20
	// ConnectionWindow is wide enough never to hold the streams back.
	ConnectionWindow = 16 << 20
	// SocketBuffer is the most that one system call moves.
	SocketBuffer = 256 << 10
)
