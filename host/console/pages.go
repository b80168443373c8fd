package console

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"time"

	"github.com/klauspost/compress/gzhttp"
)

//go:embed static
var static embed.FS

//go:embed index.html
var index []byte

const (
	basePolicy = "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
	// The nonce is for the styles that CodeMirror makes. With trusted types and no
	// policy for them, the browser refuses to turn any text into markup.
	pagePolicy = basePolicy + "; script-src 'self'; style-src 'self' 'nonce-%s'; img-src 'self'; connect-src 'self'" +
		"; require-trusted-types-for 'script'; trusted-types 'none'"
)

// pages serves the front end. It holds no data, and asks for the token itself.
func pages() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		nonce := rand.Text()
		w.Header().Set("Content-Security-Policy", fmt.Sprintf(pagePolicy, nonce))
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = w.Write(bytes.Replace(index, []byte("NONCE"), []byte(nonce), 1))
	})
	mux.HandleFunc("GET /static/{name}", func(w http.ResponseWriter, r *http.Request) {
		content, err := static.ReadFile("static/" + r.PathValue("name"))
		if err != nil {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Cache-Control", "no-cache")
		w.Header().Set("ETag", fmt.Sprintf(`W/"%x"`, sha256.Sum256(content)))
		http.ServeContent(w, r, r.PathValue("name"), time.Time{}, bytes.NewReader(content))
	})
	return gzhttp.GzipHandler(mux)
}
