package http

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newPoster(t *testing.T, format string, args ...any) (*poster, error) {
	return open(t.Context(), must(option.Decode[Config](fmt.Appendf(nil, format, args...))))
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func post(t *testing.T, p *poster, values ...string) error {
	return p.Write(t.Context(), sdk.Target{Values: values}, strings.NewReader("{}\n"))
}

func TestEventTextStaysText(t *testing.T) {
	got := make(chan string, 1)
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		h := r.Header
		got <- fmt.Sprintln(r.Method, r.RequestURI, h["Authorization"], h["X-App"], h["X-Admin"], h["Content-Type"], h["Content-Encoding"], r.ContentLength, string(must(io.ReadAll(r.Body))))
	})
	p := must(newPoster(t, `{"url":"%s/in/${a}/${b}?q=${c}","headers":{"Authorization":"Bearer key\n","x-app":"app ${d}"}}`, server.URL))
	if names := p.Placeholders(); !slices.Equal(names, []string{"${a}", "${b}", "${c}", "${d}"}) {
		t.Fatalf("the placeholders are %q", names)
	}
	target := sdk.Target{ContentType: "application/x-ndjson", ContentEncoding: "gzip", Values: []string{"..", "x/y?z", "1&admin=1 #", "é\r\nX-Admin: 1"}}
	if err := p.Write(t.Context(), target, strings.NewReader("body")); err != nil {
		t.Fatal(err)
	}
	const want = "POST /in/%252E%252E/x%2Fy%3Fz?q=1%26admin%3D1%20%23 [Bearer key] [app é%0D%0AX-Admin: 1] [] [application/x-ndjson] [gzip] 4 body\n"
	if request := <-got; request != want {
		t.Errorf("got  %swant %s", request, want)
	}
	err := p.Write(t.Context(), target, io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	if !errors.Is(err, io.ErrUnexpectedEOF) || len(got) > 0 {
		t.Errorf("a cut body gave %v, and %d requests", err, len(got))
	}
}

func TestALargeBodyGoesInChunks(t *testing.T) {
	got := make(chan string, 1)
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		got <- fmt.Sprint(r.TransferEncoding, must(io.Copy(io.Discard, r.Body))-maxHeld)
	})
	p := must(newPoster(t, `{"url":"%s"}`, server.URL))
	if err := p.Write(t.Context(), sdk.Target{}, strings.NewReader(strings.Repeat("x", maxHeld+5))); err != nil {
		t.Fatal(err)
	}
	if request := <-got; request != "[chunked] 5" {
		t.Errorf("got %s", request)
	}
}

func TestStatusesGetTheirClass(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(must(strconv.Atoi(r.FormValue("status"))))
		fmt.Fprint(w, "hunter2")
	})
	p := must(newPoster(t, `{"url":"%s/hunter2?status=${s}"}`, server.URL))
	for status, class := range map[string]error{
		"200": nil, "202": nil, "400": sdk.ErrData, "413": sdk.ErrData, "401": sdk.ErrConfig, "404": sdk.ErrConfig, "501": sdk.ErrConfig, "403": sdk.ErrDenied,
	} {
		if err := post(t, p, status); !errors.Is(err, class) || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%s gave %v, want %v", status, err, class)
		}
	}
	for _, status := range []string{"408", "429", "500", "503"} {
		if err := post(t, p, status); !sdk.Passing(err) || !strings.Contains(err.Error(), status) {
			t.Errorf("%s gave %v", status, err)
		}
	}
	server.Close()
	if err := post(t, p, "200"); !sdk.Passing(err) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("an outage gave %v", err)
	}
}

func TestRedirects(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the headers went elsewhere") })
	home := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if to := r.FormValue("to"); to != "" {
			http.Redirect(w, r, to, must(strconv.Atoi(r.FormValue("status"))))
		} else if body := must(io.ReadAll(r.Body)); string(body) != "{}\n" {
			t.Errorf("the body became %q", body)
		}
	})
	p := must(newPoster(t, `{"url":"%s/?status=${s}&to=${to}"}`, home.URL))
	for _, c := range []struct {
		status, to string
		want       error
	}{{"307", "/new", nil}, {"308", "/new", nil}, {"301", "/new", sdk.ErrConfig}, {"303", "/new", sdk.ErrConfig}, {"307", elsewhere.URL, sdk.ErrConfig}} {
		if err := post(t, p, c.status, c.to); !errors.Is(err, c.want) {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}

func TestAPrivateCertificateNeedsItsAuthority(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	if err := post(t, must(newPoster(t, `{"url":%q}`, server.URL))); !errors.Is(err, sdk.ErrConfig) {
		t.Errorf("got %v", err)
	}
	ca := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := post(t, must(newPoster(t, `{"url":%q,"ca-file":%q}`, server.URL, ca))); err != nil {
		t.Error(err)
	}
}

func TestBadOptions(t *testing.T) {
	for _, options := range []string{
		`"url":"localhost/in"`, `"url":"${a}"`, `"url":"http://${a}/in"`, `"url":"http://localhost${a}"`, `"url":"http://localhost:${a}/"`,
		`"url":"http://localhost","headers":{"a b":"c"}`, `"url":"http://localhost","headers":{"a":"b\nc: d"}`,
		`"url":"http://localhost","headers":{"host":"${a}"}`, `"url":"http://localhost","ca-file":"/no/such.pem"`,
	} {
		_, err := newPoster(t, "{%s}", options)
		if _, ok := errors.AsType[*option.Error](err); !ok {
			t.Errorf("%s gave %v", options, err)
		}
	}
}
