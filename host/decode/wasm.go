package decode

import (
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/bucketline/bucketline/host/wasm"
	"github.com/bucketline/bucketline/sdk/option"
)

// loadModules gives each wasm preprocessor its module.
func (d *Decoder) loadModules() (err error) {
	steps := slices.Clone(d.options.Preprocessors)
	for i, step := range steps {
		if step.WASM == nil {
			continue
		}
		if steps[i].module, err = wasm.Load(*step.WASM, wasm.Input); err != nil {
			return option.Under("preprocessors."+strconv.Itoa(i)+".wasm", err)
		}
	}
	d.options.Preprocessors = steps
	return nil
}

// Modules lists the preprocessors' modules.
func (d *Decoder) Modules() (modules []*wasm.Module) {
	for _, step := range d.options.Preprocessors {
		if step.module != nil {
			modules = append(modules, step.module)
		}
	}
	return modules
}

// readModule goes on with what a module makes of in.
func (o *object) readModule(module *wasm.Module, in *input, rest layer) error {
	stream := module.Open(o.ctx, o.key, in)
	defer stream.Close()
	rest.name = "" // its ending no longer tells what the bytes are
	output := moduleReader{stream, o}
	if err := o.preprocess(output, rest); err != nil {
		return err
	}
	// Only its end says whether the module has succeeded.
	_, err := io.Copy(io.Discard, output)
	return err
}

// A moduleReader blames the object for a module's failure, but not for the death of its process.
type moduleReader struct {
	stream *wasm.Stream
	object *object
}

func (m moduleReader) Read(p []byte) (int, error) {
	n, err := m.stream.Read(p)
	if failure, ok := errors.AsType[*wasm.Failure](err); ok {
		return n, broken("%s", failure.Reason)
	}
	if errors.Is(err, wasm.ErrInterrupted) || err != nil && m.object.ctx.Err() != nil {
		return n, m.object.excuse(err)
	}
	return n, err
}
