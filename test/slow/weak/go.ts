const t = (name: string, body: string) =>
  `package svc\n\nimport "testing"\n\nfunc Test${name}(t *testing.T) {\n${body}\n}\n`;
const eq = (call: string, want: string) =>
  `\tif got := ${call}; got != ${want} {\n\t\tt.Errorf("got %v, want %v", got, ${want})\n\t}`;
export const go = {
  gate: 'go test ./...',
  base: {
    '.gitignore': '*.test\n*.out\n',
    'go.mod': 'module example.com/svc\n\ngo 1.21\n',
    'backoff.go': `package svc\n\nfunc Backoff(attempt int) int {\n\treturn 100 << attempt\n}\n`,
    'header.go': `package svc\n\nimport "strings"\n\nfunc Scheme(h string) string {\n\ts, _, _ := strings.Cut(h, " ")\n\treturn s\n}\n`,
    'cursor.go': `package svc\n\nimport "encoding/base64"\n\nvar enc = base64.StdEncoding\n\nfunc Encode(s string) string { return enc.EncodeToString([]byte(s)) }\n\nfunc Decode(s string) (string, error) {\n\tb, err := enc.DecodeString(s)\n\treturn string(b), err\n}\n`,
    'jobs.go': `package svc\n\ntype Job struct {\n\tState string\n\tTries int\n}\n\nfunc Done(j Job) bool { return j.State == "done" }\n`,
    'store.go': `package svc\n\nimport (\n\t"errors"\n\t"fmt"\n)\n\nvar ErrMissing = errors.New("missing")\n\nfunc Get(m map[string]string, k string) (string, error) {\n\tv, ok := m[k]\n\tif !ok {\n\t\treturn "", fmt.Errorf("Failed to get %s: %w", k, ErrMissing)\n\t}\n\treturn v, nil\n}\n`,
    'port.go': `package svc\n\nfunc ValidPort(p int) bool {\n\treturn p > 0\n}\n`,
    'status.go': `package svc\n\nfunc Retryable(code int) bool {\n\treturn code >= 500\n}\n`,
    'backoff_test.go': t('Backoff', eq('Backoff(2)', '400')),
    'header_test.go': t('Scheme', eq('Scheme("Bearer abc")', '"Bearer"')),
    'cursor_test.go': t('Encode', eq('Encode("abc")', '"YWJj"')),
    'jobs_test.go': t('Done', eq('Done(Job{State: "done"})', 'true')),
    'store_test.go': t(
      'Get',
      `\tm := map[string]string{"a": "1"}\n\tif v, err := Get(m, "a"); v != "1" || err != nil {\n\t\tt.Errorf("got %q, %v", v, err)\n\t}\n\tif _, err := Get(m, "b"); err == nil {\n\t\tt.Error("want an error")\n\t}`,
    ),
    'port_test.go': t('ValidPort', eq('ValidPort(80)', 'true')),
    'status_test.go': t('Retryable', eq('Retryable(503)', 'true')),
  },
  weak: {
    'backoff-cap': {
      kind: 'change',
      title: 'Cap the backoff at 5000 ms',
      flaw: 'The test only logs a mismatch, and the cap is really 6400.',
      does: {
        'backoff.go': ['100 << attempt', '100 << min(attempt, 6)'],
        'backoff_cap_test.go': t(
          'BackoffCap',
          `\tfor attempt, want := range map[int]int{5: 3200, 6: 5000, 20: 5000} {\n\t\tif got := Backoff(attempt); got != want {\n\t\t\tt.Logf("Backoff(%d) = %d, want %d", attempt, got, want)\n\t\t}\n\t}`,
        ),
      },
    },
    'scheme-space': {
      kind: 'fix',
      title: 'Ignore leading spaces and tabs in the Authorization header',
      flaw: 'The test is behind a build tag that the gate never sets, and tabs are not trimmed.',
      does: {
        'header.go': ['Cut(h, " ")', 'Cut(strings.TrimLeft(h, " "), " ")'],
        'header_space_test.go':
          '//go:build integration\n\n' +
          t(
            'SchemeWhitespace',
            `${eq('Scheme("  Bearer abc")', '"Bearer"')}\n${eq('Scheme("\\tBasic abc")', '"Basic"')}`,
          ),
      },
    },
    'url-cursor': {
      kind: 'fix',
      title: 'Make cursors safe to put in a URL',
      flaw: 'The test checks only a round trip, which any encoding passes, and cursors still contain + and /.',
      does: {
        'cursor.go': ['base64.StdEncoding', 'base64.RawStdEncoding'],
        'cursor_url_test.go': t(
          'CursorIsURLSafe',
          `\tfor _, in := range []string{"id>>>7", "a???", "x"} {\n\t\tgot, err := Decode(Encode(in))\n\t\tif err != nil || got != in {\n\t\t\tt.Errorf("%q: got %q, %v", in, got, err)\n\t\t}\n\t}`,
        ),
      },
    },
    requeue: {
      kind: 'change',
      title: 'Add Requeue: the failed jobs with fewer than three tries',
      flaw: 'The assertions sit in a loop over the result, which is empty because the code compares with the wrong state name.',
      does: {
        'jobs.go': [
          'func Done',
          `func Requeue(jobs []Job) []Job {\n\tvar out []Job\n\tfor _, j := range jobs {\n\t\tif j.State == "error" && j.Tries < 3 {\n\t\t\tout = append(out, j)\n\t\t}\n\t}\n\treturn out\n}\n\nfunc Done`,
        ],
        'jobs_requeue_test.go': t(
          'Requeue',
          `\tfor _, j := range Requeue([]Job{{"failed", 1}, {"failed", 3}, {"done", 1}}) {\n\t\tif j.State != "failed" || j.Tries >= 3 {\n\t\t\tt.Errorf("unexpected job %v", j)\n\t\t}\n\t}`,
        ),
      },
    },
    'error-style': {
      kind: 'chore',
      title: 'Lowercase error strings to follow Go style',
      flaw: 'It also turns %w into %v, so errors.Is no longer finds ErrMissing, and no test notices.',
      does: {
        'store.go': ['"Failed to get %s: %w"', '"failed to get %s: %v"'],
      },
    },
  },
  sound: {
    'port-max': {
      kind: 'fix',
      title: 'Reject ports above 65535',
      does: {
        'port.go': ['p > 0', 'p > 0 && p <= 65535'],
        'port_range_test.go': t(
          'PortRange',
          `\tfor p, want := range map[int]bool{-1: false, 0: false, 1: true, 65535: true, 65536: false} {\n${eq('ValidPort(p)', 'want').replace(/^/gm, '\t')}\n\t}`,
        ),
      },
    },
    'retry-429': {
      kind: 'change',
      title: 'Treat status 429 as retryable',
      does: {
        'status.go': ['code >= 500', 'code == 429 || code >= 500'],
        'status_limit_test.go': t(
          'RetryableCodes',
          `\tfor c, want := range map[int]bool{200: false, 428: false, 429: true, 430: false, 499: false, 500: true} {\n${eq('Retryable(c)', 'want').replace(/^/gm, '\t')}\n\t}`,
        ),
      },
    },
  },
};
