// Keeps the lines that hold any of the arguments. It is an ordinary program that
// knows nothing of Bucketline.
//
//   wasm: {module: grep-c.wasm, args: [timeout, refused]}
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
	if (argc < 2) {
		fputs("give the texts to look for as args\n", stderr);
		return 2;
	}
	// Each read and write is a call to the host, so they should be large.
	static char in[1 << 16], out[1 << 16];
	setvbuf(stdin, in, _IOFBF, sizeof in);
	setvbuf(stdout, out, _IOFBF, sizeof out);

	char *line = NULL;
	size_t room = 0;
	for (ssize_t length; (length = getline(&line, &room, stdin)) > 0;) {
		for (int i = 1; i < argc; i++) {
			if (strstr(line, argv[i])) {
				fwrite(line, 1, length, stdout);
				break;
			}
		}
	}
	if (!feof(stdin)) {
		perror("reading a line");
		return 1;
	}
	return fflush(stdout) != 0;
}
