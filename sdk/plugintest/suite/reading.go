package suite

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/bucketline/bucketline/sdk"
)

func checkWholeReads(t *trial) error {
	object, data, err := t.specimen(severalFrames)
	if err != nil {
		return err
	}
	return each(make([]struct{}, atOnce), func(struct{}) error { return t.wantRead(object, 0, data) })
}

// The host resumes a broken download where it stopped, which may be the very end.
func checkRangedReads(t *trial) error {
	object, data, err := t.specimen(severalFrames)
	if err != nil {
		return err
	}
	size := int64(len(data))
	for _, offset := range []int64{1, size / 2, size - 1, size} {
		if err := t.wantRead(object, offset, data[offset:]); err != nil {
			return err
		}
	}
	return nil
}

// A download that is resumed in a newer object would splice two contents.
func checkPinnedReads(t *trial) error {
	object, data, err := t.specimen(1000)
	if err != nil {
		return err
	}
	if t.sink == nil {
		object.ETag = "0" + object.ETag
		_, err := t.read(object, 0)
		return wantClass(err, sdk.ErrGone, "reading an object with an ETag that it does not have")
	}

	newer := t.newWrite("specimen", randomBytes(len(data)))
	newer.Overwrite = true
	if err := t.deliver(newer); err != nil {
		return err
	}
	now, err := t.mustFind(object.Key)
	if err != nil {
		return err
	}
	if now.ETag == object.ETag {
		return fmt.Errorf("%q was replaced, and its ETag is still %q", object.Key, now.ETag)
	}
	for _, offset := range []int64{0, 10} {
		got, err := t.read(object, offset)
		if err == nil && bytes.Equal(got, data[offset:]) {
			continue // a store with versions may still have what was listed
		}
		if err := wantClass(err, sdk.ErrGone, fmt.Sprintf("reading from byte %d of an object that was replaced after its listing", offset)); err != nil {
			return err
		}
	}
	return nil
}

// An object must have one fingerprint, whether a listing or a notification led to it.
func checkStat(t *trial) error {
	listed, data, err := t.specimen(1000)
	if err != nil {
		return err
	}
	described, err := t.source.Stat(t.ctx, sdk.StatQuery{Key: listed.Key})
	if err != nil {
		return during(fmt.Sprintf("Stat of %q", listed.Key), err)
	}
	if described.Key != listed.Key || described.Size != listed.Size || described.ETag != listed.ETag {
		return fmt.Errorf("the key, size and ETag are %q, %d and %q from Stat, but %q, %d and %q from List",
			described.Key, described.Size, described.ETag, listed.Key, listed.Size, listed.ETag)
	}
	return t.wantRead(described, 0, data)
}

func checkMissingObjects(t *trial) error {
	// A store may come into being with its first object.
	if t.sink != nil {
		if err := t.seed(map[string][]byte{"missing.json": []byte("x")}); err != nil {
			return err
		}
	}
	key := t.prefix + "missing"
	_, err := t.read(sdk.Object{Key: key, Size: 1, ETag: "1"}, 0)
	if err := wantClass(err, sdk.ErrGone, "reading a key that does not exist"); err != nil {
		return err
	}
	_, err = t.source.Stat(t.ctx, sdk.StatQuery{Key: key})
	return wantClass(err, sdk.ErrGone, "Stat of a key that does not exist")
}

// cancellations is enough to use up a pool of connections that cancelled calls do not give back.
const cancellations = 20

func checkCancelledReads(t *trial) error {
	const beyondTheWindow = 4 << 20 // so the plugin is still sending when the call ends
	object, data, err := t.specimen(beyondTheWindow)
	if err != nil {
		return err
	}
	for i := range cancellations {
		if err := t.abandonRead(object); err != nil {
			return during(fmt.Sprintf("after %d cancelled reads", i), err)
		}
	}
	return during(fmt.Sprintf("after %d cancelled reads", cancellations), t.wantRead(object, 0, data))
}

// abandonRead leaves a listing at its first page, and a read at its first byte.
func (t *trial) abandonRead(object sdk.Object) error {
	enough := errors.New("enough")
	err := t.source.List(t.ctx, sdk.Query{Prefix: object.Key}, func([]sdk.Object) error { return enough })
	if err != nil && !errors.Is(err, enough) {
		return during("listing", err)
	}
	ctx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	body, err := t.source.Read(ctx, object, 0)
	if err != nil {
		return during("reading", err)
	}
	defer body.Close()
	_, err = body.Read(make([]byte, 1))
	return during("reading", err)
}

// oddNames are those that a careless step takes for a URL, a pattern, markup or a command.
var oddNames = []string{
	"a b", "a+b", "a%20b", "100%", "why?x=1&y=2#z", "k=v/date=2024-01-01/part", "[1]*{a,b}", `<a href="x">'`, "$(x);`y`|",
	"grüße/日本語/🙂", "e\u0301", ".hidden", "-n", "UPPER", " edges ", "semi;colon:comma,", strings.Repeat("long", 50),
}

// A sink may refuse a key that its store cannot hold, but never change it.
func checkOddKeys(t *trial) error {
	if err := t.seed(nil); err != nil {
		return err
	}
	var want []sdk.Object
	for _, name := range oddNames {
		w := t.newWrite(name, []byte(name))
		if err := t.deliver(w); errors.Is(err, sdk.ErrData) {
			continue
		} else if err != nil {
			return err
		}
		if err := t.wantStored(w.Key, w.data); err != nil {
			return err
		}
		want = append(want, sdk.Object{Key: w.Key, Size: int64(len(name))})
	}
	if len(want) == 0 {
		return errors.New("the output refused every key")
	}
	_, err := t.wantListing(sdk.Query{Prefix: t.prefix}, want)
	return err
}

func checkEmptyObjects(t *trial) error {
	if err := t.seed(map[string][]byte{"empty": nil}); err != nil {
		return err
	}
	return t.wantStored(t.prefix+"empty", nil)
}
