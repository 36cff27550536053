package html

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"paircheck/internal/base/termtext"
	"paircheck/internal/report/spending"
	"paircheck/test/testenv"
)

var shots = flag.String("shots", "", "save screenshots in this folder")

// browser is a tab that notes every request and complaint.
type browser struct {
	t    *testing.T
	ctx  context.Context
	mu   sync.Mutex
	seen []string
}

func startBrowser(t *testing.T) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.StartTimeout(time.Minute))
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := &browser{t: t, ctx: ctx}
	if err := chromedp.Listen(ctx, b.note); err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *browser) note(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(e.Request.URL, "data:") {
			b.seen = append(b.seen, e.Request.URL)
		}
	case *log.EventEntryAdded:
		b.seen = append(b.seen, e.Entry.Text)
	case *runtime.EventExceptionThrown:
		b.seen = append(b.seen, fmt.Sprintf("%+v", e.ExceptionDetails.Exception))
	case *runtime.EventConsoleAPICalled:
		b.seen = append(b.seen, "a console message")
	}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// open loads a page. Once the test is over, the page itself must be all that the browser asked for or spoke of.
func (b *browser) open(t *testing.T, page, fragment string) {
	b.t = t
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if len(b.seen) != 1 || b.seen[0] != "file://"+path {
			t.Errorf("requests and messages: %q", b.seen)
		}
		b.seen = nil
	})
	b.do(chromedp.Navigate("file://" + path + fragment))
}

func (b *browser) value(expression string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.t.Fatal(err)
	}
	return text
}

// await asks from outside, since the page's policy forbids the eval that chromedp.Poll needs.
func (b *browser) await(expression, want string) {
	b.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); b.value(expression) != want; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("at %q, %s is %q, not %q", b.value("location.hash"), expression, b.value(expression), want)
		}
	}
}

func (b *browser) look(width int64, scheme string) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, 812))
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		b.t.Fatal(err)
	}
}

// enter presses that key as one event. chromedp sends its character apart, which would press Close in a dialog that has just opened.
func (b *browser) enter() {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "Enter", Code: "Enter", WindowsVirtualKeyCode: 13}); err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) shoot(name string, shot chromedp.Action[[]byte]) {
	if *shots == "" {
		return
	}
	image, err := chromedp.Run(b.ctx, shot)
	if err == nil {
		err = os.WriteFile(filepath.Join(*shots, name+".png"), image, 0o644)
	}
	if err != nil {
		b.t.Fatal(err)
	}
}

const (
	isOpen    = `document.querySelector("dialog").open`
	shownCell = `document.querySelector("#cell").textContent`
	overflows = `[document.documentElement, document.querySelector("dialog")].some(e => e.scrollWidth > e.clientWidth)`
)

func TestInABrowser(t *testing.T) {
	testenv.Slow(t)
	b := startBrowser(t)
	pages := map[string]string{"imported": written(t, imported(t, "a,baseline,0,1,100\na,lean,0,0,90\nb,baseline,0,1,0\nb,lean,0,1,\nc,lean,0,1,5\n"), nil)}
	for name, s := range studies {
		pages[name] = s.page(t)
	}
	for name, page := range pages {
		t.Run(name+" fits every screen", func(t *testing.T) {
			b.open(t, page, "")
			for _, view := range []struct {
				name, scheme, paper string
				width               int64
			}{{"light", "light", "rgb(253, 252, 250)", 1100}, {"dark", "dark", "rgb(22, 24, 28)", 1100}, {"phone", "light", "rgb(253, 252, 250)", 375}} {
				b.look(view.width, view.scheme)
				b.await("getComputedStyle(document.body).backgroundColor", view.paper)
				b.await(overflows, "false")
				b.value("scrollTo(0, 0)")
				b.shoot(name+"-"+view.name, chromedp.FullScreenshot(100))
				b.value(`(document.querySelector("a.invalid") ?? document.querySelector("a.mark")).click()`)
				b.await(isOpen, "true")
				b.await(overflows, "false")
				b.shoot(name+"-"+view.name+"-cell", chromedp.CaptureScreenshot())
				b.do(chromedp.Click(chromedp.CSS("dialog button")))
				b.await("location.hash", "#cells")
			}
		})
	}

	t.Run("the keyboard reaches a cell and comes back", func(t *testing.T) {
		b.open(t, pages["saving"], "")
		for tabs := 0; b.value("document.activeElement.hash") != "#cell-0"; tabs++ {
			if tabs > 50 {
				t.Fatal("Tab does not reach the grid")
			}
			b.do(chromedp.KeyEvent(kb.Tab))
		}
		b.do(chromedp.KeyEvent(kb.ArrowDown + strings.Repeat(kb.ArrowRight, 4)))
		b.await(`document.activeElement === grid.rows[2].querySelectorAll(".mark")[4]`, "true")
		b.enter()
		b.await(isOpen, "true")
		for _, phrase := range []string{"paircheck show runs/lean " + b.value(`grid.rows[2].cells[0].textContent`) + " lean --repetition 1", "Bash: pytest tests/test_login.py", "+++ b/app.py", "The checker passed."} {
			if shown := b.value(shownCell); !strings.Contains(shown, phrase) {
				t.Errorf("no %q in %s", phrase, shown)
			}
		}
		b.do(chromedp.KeyEvent(kb.Escape))
		b.await(isOpen, "false")
		b.await("document.activeElement.ariaLabel", "Repetition 1. Solved")
	})

	t.Run("an address opens its cell", func(t *testing.T) {
		b.open(t, pages["saving"], "#cell-239")
		b.await(`document.querySelector("#cell h2")?.textContent`, b.value(`document.querySelector("#grid tbody tr:last-child th").textContent`))
	})

	t.Run("a task's name opens its widest pair side by side", func(t *testing.T) {
		b.open(t, pages["saving"], "")
		b.look(1400, "light")
		task := b.value(`document.querySelector("#tasks .row a").textContent`)
		b.do(chromedp.Click(chromedp.CSS("#tasks .row a")))
		b.await(`[...document.querySelectorAll("#cell article")].map(a => a.querySelector("h2").textContent + " " + a.querySelector("b").textContent)`,
			task+" baseline,"+task+" lean")
		b.await(`new Set([...document.querySelectorAll("#cell article")].map(a => a.offsetTop)).size`, "1")
		b.await(overflows, "false")
		b.shoot("pair", chromedp.CaptureScreenshot())
		first := b.value("location.hash")
		b.await(`document.querySelectorAll("#others a").length`, "2")
		b.do(chromedp.Click(chromedp.CSS("#others a")))
		b.await(`[...document.querySelectorAll("#others a")].some(a => a.hash === "`+first+`")`, "true")
		b.do(chromedp.KeyEvent(kb.Escape))
		b.await("location.hash + document.activeElement.textContent", "#tasks"+task)
	})

	t.Run("the flame graph zooms, and its names stay text", func(t *testing.T) {
		_, source := studies["hostile"].run(t)
		var read spending.Profile
		var page strings.Builder
		if err := errors.Join(read.AddRun(source, "", time.Time{}), WriteProfile(&page, &read)); err != nil {
			t.Fatal(err)
		}
		b.open(t, page.String(), "")
		for _, width := range []int64{375, 1100} {
			b.look(width, "light")
			b.await("document.documentElement.scrollWidth > document.documentElement.clientWidth", "false")
		}
		b.await(`document.querySelectorAll("img, script").length`, "1")
		b.shoot("flame", chromedp.FullScreenshot(100))
		const frames = `[...document.querySelector(".flame").querySelectorAll(".frame:not(.away)")]`
		all := b.value(frames + ".length")
		b.value(frames + `.find(f => f.textContent.startsWith("tools:")).focus()`)
		b.do(chromedp.KeyEvent(kb.Enter))
		b.await(frames+`.map(f => f.textContent.split(":")[0] + " " + Math.round(parseFloat(f.getAttribute("width"))))`, "Everything 100,tools 100,tools > Bash 100")
		b.do(chromedp.Click(chromedp.CSS(".frame.whole rect")))
		b.await(frames+".length", all)
	})

	t.Run("hostile text stays text", func(t *testing.T) {
		b.open(t, pages["hostile"], "#cell-1")
		b.await(isOpen, "true")
		spelled := termtext.Line(strings.ReplaceAll(hostile, "\x00", "\ufffd"))
		for _, selector := range []string{"title", "h1", ".lead", "#grid tbody th", "#change pre", ".within", "#cell h2", ".requests code", "#cell pre", "#cell pre:nth-of-type(2)", ".command"} {
			want := spelled
			if selector == ".command" {
				want, _, _ = strings.Cut(spelled, "'")
			}
			if text := b.value(`document.querySelector("` + selector + `").textContent`); !strings.Contains(text, want) {
				t.Errorf("%s holds %q", selector, text)
			}
		}
		b.await(`document.querySelectorAll("img, script").length`, "1")
	})
}
