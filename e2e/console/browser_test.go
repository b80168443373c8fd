package console_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	protocol "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/bucketline/bucketline/internal/e2e"
)

const (
	// browserVariable names Chromium, and makes it a failure to be without.
	browserVariable = "BUCKETLINE_CHROMIUM"
	// shotsVariable names a folder for a picture of each page that a test looks at.
	shotsVariable = "BUCKETLINE_SCREENSHOTS"

	patience = time.Minute
)

// A browser is one tab. Any script error or breach of the page's policy fails its test.
type browser struct {
	t   *testing.T
	ctx context.Context
	// tolerated is part of the text of an error that the test is about to cause.
	tolerated atomic.Value
}

func (b *browser) tolerate(text string) { b.tolerated.Store(text) }

func newBrowser(t *testing.T) *browser {
	program, err := exec.LookPath(cmp.Or(os.Getenv(browserVariable), "chromium"))
	if err != nil && os.Getenv(browserVariable) == "" {
		t.Skipf("no chromium; install it, or set %s", browserVariable)
	}
	e2e.Must(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &browser{t: t, ctx: ctx}

	messages, heard := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(heard)
		for m, err := range messages {
			if err == nil && (m.Type == chromedp.ConsoleException || m.Type == "error") && !b.expected(m.Text) {
				t.Errorf("in the browser: %s", m.Text)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		stop()
		<-heard
	})
	b.do(chromedp.EmulateViewport(1440, 900))
	return b
}

func (b *browser) expected(message string) bool {
	tolerated, _ := b.tolerated.Load().(string)
	// The pages show a refused request themselves.
	return strings.Contains(message, "Failed to load resource") || tolerated != "" && strings.Contains(message, tolerated)
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	e2e.Must(b.t, chromedp.Do(ctx, steps...))
}

func evaluate[T any](b *browser, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	e2e.Must(b.t, err)
	return value
}

// open loads a page anew, even if only the part after "#" differs.
func (b *browser) open(url string) { b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(url)) }

func (b *browser) await(what, condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); !evaluate[bool](b, "Boolean("+condition+")"); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.shoot("failed-" + b.t.Name())
			b.t.Fatalf("waited in vain for %s; the page says:\n%s", what, evaluate[string](b, "document.body.innerText"))
		}
	}
}

func element(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%s)].find(e => e.checkVisibility() && !e.disabled && e.innerText.includes(%s))", strconv.Quote(selector), strconv.Quote(text))
}

// see waits until an element shows each of the texts.
func (b *browser) see(selector string, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.await(fmt.Sprintf("%q in %s", text, selector), element(selector, text))
	}
}

func (b *browser) seeNo(selector, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("no %q in %s", text, selector), "!"+element(selector, text))
}

// click uses the mouse, on an element that has stopped moving and that nothing covers.
func (b *browser) click(selector, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("%q in %s to be in reach", text, selector), `(e => {
		if (!e) return false;
		e.scrollIntoView({block: "nearest", inline: "nearest"});
		const box = e.getBoundingClientRect(), before = String(window.aim);
		window.aim = [box.x + box.width / 2, box.y + box.height / 2];
		return before === String(aim) && e.contains(document.elementFromPoint(...aim));
	})(`+element(selector, text)+")")
	aim := evaluate[[2]float64](b, "window.aim")
	b.do(chromedp.MouseClickXY(aim[0], aim[1]))
}

func (b *browser) press(label string) {
	b.t.Helper()
	b.click("button, a", label)
}

func (b *browser) keys(keys string) { b.do(chromedp.KeyEvent(keys)) }

func (b *browser) control(key string) {
	b.do(chromedp.KeyEvent(key, chromedp.KeyModifiers(chromedp.ModifierCtrl)))
}

// tabTo presses Tab until a control whose name starts with the label has the focus, and then Enter.
func (b *browser) tabTo(label string) {
	b.t.Helper()
	arrived := fmt.Sprintf(`(e => e !== document.body && (e.ariaLabel ?? e.innerText).trim().startsWith(%q))(document.activeElement)`, label)
	for deadline := time.Now().Add(patience); !evaluate[bool](b, arrived); b.keys(kb.Tab) {
		if time.Now().After(deadline) {
			b.t.Fatalf("Tab does not reach %q", label)
		}
	}
	b.keys(kb.Enter)
}

func (b *browser) downloadTo(folder string) {
	_, err := chromedp.CallBrowser(b.ctx, protocol.SetDownloadBehavior, protocol.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: folder})
	e2e.Must(b.t, err)
}

func field(option string) string { return fmt.Sprintf("[id=%q]", "option."+option) }

// fill types over what an option's field holds.
func (b *browser) fill(option, text string) {
	b.t.Helper()
	b.click(field(option), "")
	b.control("a")
	b.keys(cmp.Or(text, kb.Backspace))
}

// choose takes the one suggestion that is offered, by keyboard.
func (b *browser) choose(suggestion string) {
	b.t.Helper()
	b.see("[role=option]:only-child", suggestion)
	b.keys(kb.ArrowDown + kb.Enter)
}

// pick types an option's name at a closed list.
func (b *browser) pick(selector, option string) {
	b.t.Helper()
	b.see(selector, option)
	b.do(chromedp.Focus(chromedp.CSS(selector)))
	b.keys(option)
}

func (b *browser) yaml() string {
	return evaluate[string](b, `[...document.querySelectorAll("[aria-label=YAML] .cm-line")].map(line => line.textContent).join("\n")`)
}

// look fails if the page is wider than a phone.
func (b *browser) look(name string) {
	b.t.Helper()
	b.shoot(name)
	if os.Getenv(shotsVariable) != "" {
		const switchTheme = `document.querySelector("[aria-label^=Switch]")?.click()`
		b.do(chromedp.Evaluate[chromedp.Void](switchTheme))
		b.shoot(name + "-dark")
		b.do(chromedp.Evaluate[chromedp.Void](switchTheme))
	}
	b.do(chromedp.EmulateViewport(390, 800))
	b.await(name+" to fit a narrow screen", "document.documentElement.scrollWidth <= innerWidth")
	b.shoot(name + "-narrow")
	b.do(chromedp.EmulateViewport(1440, 900))
}

func (b *browser) shoot(name string) {
	if folder := os.Getenv(shotsVariable); folder != "" {
		time.Sleep(200 * time.Millisecond) // for the graphs
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		e2e.Must(b.t, err)
		e2e.Must(b.t, os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o600))
	}
}
