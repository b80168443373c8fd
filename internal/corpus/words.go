package corpus

// A word that is repeated is drawn more often.
var (
	levels   = []string{"debug", "debug", "debug", "info", "info", "info", "info", "info", "warn", "error"}
	services = []string{NeedleService, "cart", "search", "search", "catalog", "catalog", "auth", "gateway", "media", "billing"}
	methods  = []string{"GET", "GET", "GET", "GET", "GET", "POST", "POST", "PUT", "PATCH", "DELETE"}
	statuses = []int{
		200, 200, 200, 200, 200, 200, 200, 200, 200, 200, 200, 200, 200, 200, 200, 200,
		201, 204, 302, 304, 401, 404, 503, NeedleStatus, NeedleStatus,
	}
	paths = []string{
		"/api/v1/orders/", "/api/v1/items/", "/api/v2/users/", "/search?q=café&page=",
		"/static/img/", "/cart/add?sku=", "/products/", "/reviews/",
	}
	names      = []string{"ana", "bjorn", "chen", "divya", "emeka", "fatima", "goran", "hana", "ivan", "jose", "kim"}
	userAgents = []string{
		"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/131.0.0.0 Safari/537.36",
		"Mozilla/5.0 (Macintosh; Intel Mac OS X 14_6) AppleWebKit/605.1.15 Safari/605.1.15",
		"Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) Mobile/15E148",
		"Mozilla/5.0 (X11; Linux x86_64; rv:133.0) Gecko/20100101 Firefox/133.0",
		"Mozilla/5.0 (Linux; Android 15; Pixel 9) Chrome/131.0.0.0 Mobile",
		"okhttp/4.12.0",
		"curl/8.11.0",
	}
	messages = []string{
		"request completed",
		"request completed",
		"served from the edge cache",
		"session refreshed",
		"upstream answered after one retry",
		`cache miss for key "user:profile"`,
		`cannot open C:\data\export.tmp`,
		"timeout\n\tat pool.acquire(pool.js:88)",
		"Zahlung für Bestellung bestätigt",
		"注文を受け付けました",
		"review posted 🎉",
		"rate limit is close for this client",
	}
)
