package plugin

import (
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"strconv"

	pluginv1 "github.com/bucketline/bucketline/proto/bucketline/plugin/v1"
	"github.com/bucketline/bucketline/sdk"
)

// handshakeLine is go-plugin's: its own version, ours, the network, the address and the transport.
var handshakeLine = regexp.MustCompile(`^1\|(\d{1,9})\|(unix|tcp)\|[^|]+\|grpc(\||$)`)

// checkHandshake says what is wrong with the first line that a plugin printed, if anything.
func checkHandshake(line string) error {
	fields := handshakeLine.FindStringSubmatch(line)
	if fields == nil {
		return fmt.Errorf("it printed %.200q before its handshake; stdout must start with \"1|%d|unix|SOCKET|grpc\", so log to stderr",
			line, pluginv1.ProtocolVersion)
	}
	if version, _ := strconv.Atoi(fields[1]); version != pluginv1.ProtocolVersion {
		behind := "the plugin"
		if version > pluginv1.ProtocolVersion {
			behind = "bucketline"
		}
		return sdk.ErrConfig.Errorf("it speaks protocol %d and this bucketline speaks protocol %d; upgrade %s", version, pluginv1.ProtocolVersion, behind)
	}
	if fields[2] == "tcp" && runtime.GOOS != "windows" {
		return errors.New("it listens on TCP, where other users could call it; it must listen on a Unix socket in $PLUGIN_UNIX_SOCKET_DIR")
	}
	return nil
}
