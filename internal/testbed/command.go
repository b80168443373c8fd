package testbed

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Command prepares a program to run under [Environment]. On Linux it dies with
// this process, however that ends.
func Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = Environment()
	cmd.SysProcAttr = dieWithParent()
	return cmd
}

// Environment is this process's environment with [Variables] in place of the
// user's settings for AWS, Bucketline, the servers and proxies.
func Environment() []string {
	kept := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		family, _, _ := strings.Cut(name, "_")
		return slices.Contains([]string{"AWS", "BUCKETLINE", "MINIO", "VGW", "ROOT", "S3"}, family) ||
			strings.HasSuffix(name, "_PROXY")
	})
	return append(kept, Variables()...)
}

// Variables give a program the test credentials and keep it from looking for
// others. Jobs can also name them as ${secret|s3-access} and ${secret|s3-secret}.
func Variables() []string {
	return []string{
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"AWS_REGION=" + Region,
		"AWS_ACCESS_KEY_ID=" + AccessKey,
		"AWS_SECRET_ACCESS_KEY=" + SecretKey,
		"BUCKETLINE_SECRET_S3_ACCESS=" + AccessKey,
		"BUCKETLINE_SECRET_S3_SECRET=" + SecretKey,
	}
}
