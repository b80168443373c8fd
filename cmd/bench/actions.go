package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"github.com/bucketline/bucketline/internal/corpus"
)

// An order is a web log with a field for each action that needs one of its own.
// Each such field is JSON text, "name":value, which a case replaces by its result.
type order struct {
	corpus.WebLog
	payload, row, pairs, packed, retries, tags string
}

func newOrder(id int) order {
	e := corpus.NewWebLog(seed, id)
	tags := `"tags":["web"]`
	if id%4 == 0 {
		tags = `"tags":["web","beta"]`
	}
	return order{
		WebLog:  e,
		payload: fmt.Sprintf(`"payload":"{\"sku\":%d,\"gift\":false}"`, id%997),
		row:     fmt.Sprintf(`"row":"eu,%d,card"`, id%89),
		pairs:   fmt.Sprintf(`"pairs":"plan=pro seats=%d"`, id%50),
		packed:  `"packed":"` + base64.StdEncoding.EncodeToString([]byte("from "+e.Host)) + `"`,
		retries: fmt.Sprintf(`"retries":"%d"`, id%3),
		tags:    tags,
	}
}

func (o order) String() string {
	members := strings.Join([]string{o.payload, o.row, o.pairs, o.packed, o.retries, o.tags}, ",")
	return string(addMembers(o.AppendJSON(nil), members))
}

func (o order) with(members string) string { return string(addMembers([]byte(o.String()), members)) }

func (o order) replace(old, text string) string { return strings.Replace(o.String(), old, text, 1) }

const (
	plainCopy  = "action-none"
	hmacKey    = "benchmark"
	lookupFile = "teams.csv"
	lookupRows = "service,team\ncheckout,checkout-team\ncart,cart-team\nsearch,search-team\ncatalog,catalog-team\n" +
		"auth,auth-team\ngateway,gateway-team\nmedia,media-team\nbilling,billing-team\n"
)

var actions = []struct {
	name, action string
	costly       bool // has no target
	want         func(order) string
}{
	{name: "none", want: order.String},
	{name: "filter", action: `filter: {condition: 'level != "trace" && http.status >= 200'}`, want: order.String},
	{name: "add", action: `add: {output-fields: {env: prod, origin: '${service}@${host}'}}`,
		want: func(o order) string { return o.with(`"env":"prod","origin":"` + o.Service + "@" + o.Host + `"`) }},
	{name: "remove", action: `remove: {fields: [user_agent, user.email]}`,
		want: func(o order) string { o.UserAgent, o.User.Email = "", ""; return o.String() }},
	{name: "keep", action: `keep: {fields: [id, level, http.status]}`,
		want: func(o order) string {
			return fmt.Sprintf(`{"id":%d,"level":%q,"http":{"status":%d}}`, o.ID, o.Level, o.HTTP.Status)
		}},
	{name: "rename", action: `rename: {fields: {host: server}}`,
		want: func(o order) string { return o.replace(`"host":`, `"server":`) }},
	{name: "json", action: `json: {input-field: payload}`,
		want: func(o order) string { return o.replace(o.payload, fmt.Sprintf(`"sku":%d,"gift":false`, o.ID%997)) }},
	{name: "csv", action: `csv: {input-field: row, fields: [zone, shop, paid_by]}`,
		want: func(o order) string {
			return o.replace(o.row, fmt.Sprintf(`"zone":"eu","shop":"%d","paid_by":"card"`, o.ID%89))
		}},
	{name: "key-value", action: `key-value: {input-field: pairs, delimiter: ' ', key-value-delimiter: '='}`,
		want: func(o order) string { return o.replace(o.pairs, fmt.Sprintf(`"plan":"pro","seats":"%d"`, o.ID%50)) }},
	{name: "extract", action: `extract: {input-field: user.email, pattern: '^(?P<login>[^@]+)@(?P<domain>.+)$'}`, costly: true,
		want: func(o order) string {
			login, domain, _ := strings.Cut(o.User.Email, "@")
			return o.with(fmt.Sprintf(`"login":%q,"domain":%q`, login, domain))
		}},
	{name: "convert", action: `convert: {fields: {retries: int}}`,
		want: func(o order) string { return o.replace(o.retries, `"retries":`+strconv.Itoa(o.ID%3)) }},
	{name: "decode", action: `decode: {input-field: packed}`, costly: true,
		want: func(o order) string { return o.replace(o.packed, `"packed":"from `+o.Host+`"`) }},
	{name: "time", action: `time: {input-field: time, output-field: local, output-format: '%d/%m/%Y %H:%M:%S'}`,
		want: func(o order) string { return o.with(o.Time.Format(`"local":"02/01/2006 15:04:05"`)) }},
	{name: "expand", action: `expand: {input-field: tags}`,
		want: func(o order) string {
			if strings.Contains(o.tags, "beta") {
				return o.replace(o.tags, `"tags":"web"`) + o.replace(o.tags, `"tags":"beta"`)
			}
			return o.replace(o.tags, `"tags":"web"`)
		}},
	{name: "flatten", action: `flatten: {separator: _}`,
		want: func(o order) string { return flattened.Replace(o.String()) }},
	{name: "mask", action: `mask: {fields: [user.email], with: hidden}`,
		want: func(o order) string { return o.replace(o.User.Email, "hidden") }},
	{name: "mask-hmac", action: `mask: {fields: [user.email], hmac-key: ` + hmacKey + `}`, costly: true,
		want: func(o order) string {
			mac := hmac.New(sha256.New, []byte(hmacKey))
			mac.Write([]byte(o.User.Email))
			return o.replace(o.User.Email, fmt.Sprintf("%x", mac.Sum(nil)))
		}},
	{name: "enrich", action: `enrich: {lookup-file: ` + lookupFile + `, match: {field: service}, add: {team: team}}`,
		want: func(o order) string { return o.with(`"team":"` + o.Service + `-team"`) }},
}

var flattened = strings.NewReplacer(
	`"http":{"method"`, `"http_method"`, `"path"`, `"http_path"`, `"status"`, `"http_status"`,
	`"bytes"`, `"http_bytes"`, `"duration_ms"`, `"http_duration_ms"`,
	`},"user":{"id"`, `,"user_id"`, `"email"`, `"user_email"`, `"ip"`, `"user_ip"`, `},"user_agent"`, `,"user_agent"`,
)

// actionCases times each action alone against a plain copy of the same events.
func actionCases() []benchCase {
	var cases []benchCase
	for _, a := range actions {
		c := benchCase{
			name: "action-" + a.name, about: "a plain copy, gzip to gzip",
			data: orders, job: job{output: toGzip},
			want: func(b []byte, id int) []byte { return append(b, a.want(newOrder(id))...) },
		}
		if c.name != plainCopy {
			c.about, c.job.actions, c.target.baseline = a.action, "{"+a.action+"}", plainCopy
			if !a.costly {
				c.target.share = 0.5
			}
		}
		cases = append(cases, c)
	}
	return cases
}
