package console

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/bucketline/bucketline/host/control"
	"github.com/bucketline/bucketline/host/deploy"
	"github.com/bucketline/bucketline/host/job"
	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

const (
	// maxBody leaves room for the largest job with the escapes of JSON.
	maxBody = 4 * job.MaxSize
	// patience ends a request while NATS is away, which would otherwise wait for it.
	patience = time.Minute
)

// A fault is the body of every answer that is not a success.
type fault struct {
	Error    string        `json:"error"`
	Problems []job.Problem `json:"problems,omitempty"`
}

// A requestError is a fault in the request itself.
type requestError struct{ error }

func badRequest(format string, args ...any) error { return requestError{fmt.Errorf(format, args...)} }

// nothing is the answer of a call that only does something.
type nothing struct{}

// answer sends what a handler returns as JSON.
func answer[T any](c *console, handle func(*http.Request) (T, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		if value, err := handle(r.WithContext(ctx)); err != nil {
			c.fail(w, err)
		} else {
			send(w, http.StatusOK, value)
		}
	})
}

// answerVeiled is for answers with text from stores and events, which may hold anything.
func answerVeiled[T any](c *console, veil func() veil, handle func(*http.Request) (T, error)) http.Handler {
	return answer(c, func(r *http.Request) (json.RawMessage, error) {
		value, err := handle(r)
		if err != nil {
			return nil, err
		}
		return hide(veil(), value)
	})
}

func send[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // The client has gone.
}

func (c *console) fail(w http.ResponseWriter, err error) {
	send(w, statusOf(err), c.faultOf(err))
}

func (c *console) faultOf(err error) fault {
	v := c.pieceVeil()
	f := fault{Error: v.text(err.Error())}
	if problems, ok := errors.AsType[*job.Problems](err); ok {
		for _, p := range problems.List {
			p.Message = v.text(p.Message)
			f.Problems = append(f.Problems, p)
		}
	}
	return f
}

func statusOf(err error) int {
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return http.StatusRequestEntityTooLarge
	case errors.As(err, new(requestError)):
		return http.StatusBadRequest
	case errors.As(err, new(deploy.NotFoundError)):
		return http.StatusNotFound
	case errors.As(err, new(control.ConflictError)):
		return http.StatusConflict
	case errors.As(err, new(*job.Problems)), errors.As(err, new(*option.Error)), errors.As(err, new(control.RefusedError)), errors.Is(err, sdk.ErrConfig):
		return http.StatusUnprocessableEntity
	case errors.Is(err, context.DeadlineExceeded):
		return http.StatusGatewayTimeout
	}
	return http.StatusBadGateway
}

var errWrongType = errors.New("the value is of the wrong type")

// body reads a request's JSON, which may be left out.
func body[T any](r *http.Request) (value T, err error) {
	text, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxBody))
	if err != nil {
		return value, fmt.Errorf("%w; the most is %d MiB", err, maxBody>>20)
	} else if len(text) == 0 {
		return value, nil
	}
	err = jsonv2.Unmarshal(text, &value, jsonv2.RejectUnknownMembers(true))
	if wrong, ok := errors.AsType[*jsonv2.SemanticError](err); ok {
		return value, badRequest("%s: %w", cmp.Or(strings.TrimPrefix(string(wrong.JSONPointer), "/"), "the body"), cmp.Or(wrong.Err, errWrongType))
	} else if err != nil {
		return value, badRequest("the body is not JSON: %w", err)
	}
	return value, nil
}

// A page is a part of a list, the newest first.
type page[T any] struct {
	Total int `json:"total"`
	Items []T `json:"items"`
}

const defaultPage, maxPage = 50, 1000

// pageOf takes the part that the request's offset and limit name from a list that has the oldest first.
func pageOf[T any](r *http.Request, all []T) (page[T], error) {
	offset, limit := 0, defaultPage
	for name, target := range map[string]*int{"offset": &offset, "limit": &limit} {
		if text := r.URL.Query().Get(name); text != "" {
			number, err := strconv.Atoi(text)
			if err != nil || number < 0 || name == "limit" && number > maxPage {
				return page[T]{}, badRequest("%s: %q is out of range; offset is 0 or more, and limit from 0 to %d", name, text, maxPage)
			}
			*target = number
		}
	}
	p := page[T]{Total: len(all), Items: []T{}}
	for i := len(all) - 1 - offset; i >= 0 && len(p.Items) < limit; i-- {
		p.Items = append(p.Items, all[i])
	}
	return p, nil
}

// listed keeps an empty list from being null.
func listed[T any](list []T, err error) ([]T, error) { return append([]T{}, list...), err }
