package openviking

import (
	"path/filepath"
	"strings"
	"testing"

	"memsync/sink"
)

type pairs = map[string]string

// configure writes files below home, and sets variables without their prefix.
func configure(t *testing.T, home string, files, env pairs) *settings {
	t.Helper()
	for path, content := range files {
		writeFile(t, filepath.Join(home, path), content)
	}
	for name, value := range env {
		t.Setenv("OPENVIKING_"+name, value)
	}
	s, err := loadSettings()
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// No case here makes a client, so none can connect.
func TestCredentialChain(t *testing.T) {
	const (
		standard = "http://127.0.0.1:1933"
		named    = "https://named.invalid"
		other    = "https://other.invalid"
		withKey  = `{"url":" https://named.invalid/ ","api_key":"file"}`
		withRoot = `{"server":{"host":"0.0.0.0","port":2000,"root_api_key":"root"}}`
		local    = "http://127.0.0.1:2000"
	)
	for name, c := range map[string]struct {
		client, server, url string
		env                 pairs
		want                credentials
	}{
		"nothing":              {want: credentials{url: standard}},
		"ovcli.conf":           {client: withKey, want: credentials{url: named, key: "file"}},
		"a byte-order mark":    {client: "\uFEFF" + withKey + "\r\n", want: credentials{url: named, key: "file"}},
		"wrong types":          {client: `{"plugin":[],"user":{},"api_key":"file"}`, want: credentials{url: standard, key: "file"}},
		"broken is absent":     {client: withKey + ",", server: withRoot, want: credentials{url: local, key: "root"}},
		"ov.conf":              {server: withRoot, want: credentials{url: local, key: "root"}},
		"ov.conf's url":        {server: `{"server":{"url":"https://named.invalid","port":1}}`, want: credentials{url: named}},
		"an IPv6 host":         {server: `{"server":{"host":"::1","port":"2000"}}`, want: credentials{url: "http://[::1]:2000"}},
		"bearer before key":    {client: withKey, env: pairs{"BEARER_TOKEN": "b", "API_KEY": "k"}, want: credentials{url: named, key: "b"}},
		"blank is unset":       {client: withKey, env: pairs{"API_KEY": " "}, want: credentials{url: named, key: "file"}},
		"url before base url":  {env: pairs{"URL": named, "BASE_URL": other}, want: credentials{url: named}},
		"configuration first":  {url: named, env: pairs{"URL": other, "API_KEY": "k"}, want: credentials{url: named, key: "k"}},
		"a key stays home":     {client: withKey, env: pairs{"BASE_URL": other}, want: credentials{url: other, keyWithheld: true}},
		"also from our url":    {client: withKey, url: other, want: credentials{url: other, keyWithheld: true}},
		"also over plain http": {client: withKey, url: "http://named.invalid", want: credentials{url: "http://named.invalid", keyWithheld: true}},
		"also with no url":     {client: `{"api_key":"file"}`, url: other, want: credentials{url: other, keyWithheld: true}},
		"the root key as well": {server: withRoot, url: other, want: credentials{url: other, keyWithheld: true}},
		"the same, respelt":    {client: withKey, url: "https://Named.invalid:443", want: credentials{url: "https://Named.invalid:443", key: "file"}},
		"pinned, no root key":  {client: `{"url":"https://named.invalid"}`, server: withRoot, want: credentials{url: named, keyWithheld: true}},
		"pinned to its server": {client: `{"url":"http://localhost:2000"}`, server: withRoot, want: credentials{url: "http://localhost:2000", key: "root"}},
		"source env":           {client: withKey, env: pairs{"CREDENTIAL_SOURCE": "Environment"}, want: credentials{url: standard}},
		"source cli":           {client: withKey, env: pairs{"CREDENTIALS_SOURCE": "CLI", "URL": other, "API_KEY": "k", "USER": "u"}, want: credentials{url: named, key: "file"}},
		"pinned, no ov user":   {client: withKey, server: `{"claude_code":{"userId":"u"}}`, want: credentials{url: named, key: "file"}},
		"unpinned by any":      {client: withKey, server: `{"claude_code":{"userId":"u"}}`, env: pairs{"MCP_URL": other}, want: credentials{url: named, key: "file", user: "u", trusted: true}},
		"identity":             {client: `{"account_id":"a","user_id":"u"}`, env: pairs{"USER": "e"}, want: credentials{url: standard, account: "a", user: "e", trusted: true}},
		"the server's mode":    {client: `{"user":"u"}`, server: `{"server":{"auth_mode":"api_key"}}`, want: credentials{url: standard, user: "u"}},
		"mode from outside":    {server: `{"server":{"auth_mode":"api_key"}}`, env: pairs{"AUTH_MODE": "Trusted"}, want: credentials{url: standard, trusted: true}},
		"a plugin's own key":   {client: `{"plugin":{"apiKey":"all","claude_code":{"apiKey":"own"}}}`, want: credentials{url: standard, key: "own"}},
		"only Codex's":         {server: `{"codex":{"apiKey":"cx"},"server":{"root_api_key":"root"}}`, want: credentials{url: standard, key: "cx"}},
		"plugins do not mix":   {server: `{"claude_code":{"apiKey":"cc"},"codex":{"userId":"u"}}`, want: credentials{url: standard, key: "cc"}},
		"a client file as ov":  {server: withKey, env: pairs{"CONFIG_FILE": "~/.openviking/ov.conf"}, want: credentials{url: named, key: "file"}},
		"a client file moved":  {server: withKey, env: pairs{"CLI_CONFIG_FILE": "~/.openviking/ov.conf"}, want: credentials{url: named, key: "file"}},
	} {
		t.Run(name, func(t *testing.T) {
			files := pairs{}
			if c.client != "" {
				files[".openviking/ovcli.conf"] = c.client
			}
			if c.server != "" {
				files[".openviking/ov.conf"] = c.server
			}
			got, err := configure(t, isolate(t), files, c.env).credentials(c.url)
			if err != nil || got != c.want {
				t.Errorf("got %+v and %v, want %+v", got, err, c.want)
			}
		})
	}
}

func TestBadSettingsAreRefusedWithoutQuoting(t *testing.T) {
	for name, c := range map[string]struct{ client, url, source, want string }{
		"a password":         {url: "http://me:hidden@host.invalid", want: "no password"},
		"a query":            {url: "http://host.invalid?key=hidden", want: "no password"},
		"no scheme":          {url: "hidden:2000", want: "http://HOST:PORT"},
		"against a pin":      {url: "http://a.invalid", client: `{"url":"http://b.invalid"}`, source: "cli", want: "pins"},
		"unreadable filters": {url: "http://a.invalid", client: "{\"plugin\":\n{\"captureFilters\":[hidden]}}", want: "line 2"},
	} {
		t.Run(name, func(t *testing.T) {
			writeFile(t, filepath.Join(isolate(t), ".openviking", "ovcli.conf"), c.client)
			t.Setenv("OPENVIKING_CREDENTIAL_SOURCE", c.source)
			if _, err := New(Options{URL: c.url}); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hidden") {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestAddressAndAdvice(t *testing.T) {
	configure(t, isolate(t), pairs{".openviking/ovcli.conf": `{"api_key":hidden}`}, pairs{"API_KEY": "hidden", "ACCOUNT": "team", "USER": "me"})
	s := open(t, Options{URL: "https://host.invalid/ov/"})
	if got, want := s.Address(), "https://host.invalid/ov (account team, user me)"; got != want {
		t.Errorf("the address is %q, want %q", got, want)
	}
	if advice := s.Advice(sink.Run{}); len(advice) != 1 || !strings.Contains(advice[0], "ovcli.conf is ignored: line 1") {
		t.Errorf("the advice is %q", advice)
	}
	if advice := s.Advice(sink.Run{Delivered: 1}); len(advice) != 2 || !strings.Contains(advice[1], "other projects") {
		t.Errorf("the advice is %q", advice)
	}
}

func TestInstalled(t *testing.T) {
	home := isolate(t)
	unset := Installed()
	configure(t, home, nil, pairs{"API_KEY": "one"})
	inShell := Installed()
	configure(t, home, pairs{".openviking/ovcli.conf": `{"api_key":"one"}`}, pairs{"API_KEY": ""})
	if unset || !inShell || !Installed() {
		t.Errorf("with nothing: %v; with a variable: %v; with a file: %v", unset, inShell, Installed())
	}
}

func FuzzSettings(f *testing.F) {
	f.Add([]byte(`{"url":1,"plugin":{"peerSource":["a",null],"captureFilters":"a,b"},"peer":{"source":"cwd"}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if client, workspace := decodeJSON(data, new(clientFile)), decodeJSON(data, new(workspaceFile)); (client == nil) != (workspace == nil) {
			t.Errorf("only syntax may fail a file, but got %v and %v", client, workspace)
		}
	})
}
