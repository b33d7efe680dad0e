// The shop on net/http, with a recover middleware. The one argument is the port.
// It builds with Go 1.19, which Debian 12 has, so its routes have no wildcards.
package main

import (
	"encoding/json"
	"log"
	"math/rand"
	"net/http"
	"os"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"time"
)

type object map[string]any

var newBug = os.Getenv("SHOP_NEW_BUG")

func main() {
	mux := http.NewServeMux()
	mux.HandleFunc("/products/", routeProduct)
	mux.HandleFunc("/orders", createOrder)
	mux.HandleFunc("/quotes", createQuote)
	mux.HandleFunc("/reports/", showReport)
	mux.HandleFunc("/shelves", searchShelves)
	mux.HandleFunc("/exports/", func(w http.ResponseWriter, r *http.Request) {
		refuse(w, http.StatusServiceUnavailable)
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Args[1], recovering(withDatabase(mux))))
}

func recovering(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			if problem := recover(); problem != nil {
				log.Printf("panic: %v\n%s", problem, debug.Stack())
				refuse(w, http.StatusInternalServerError)
			}
		}()
		next.ServeHTTP(w, r)
	})
}

// withDatabase takes a moment, so that concurrent requests overtake each other.
func withDatabase(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(time.Duration(rand.Intn(4000)) * time.Microsecond)
		next.ServeHTTP(w, r)
	})
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	json.NewEncoder(w).Encode(body)
}

func refuse(w http.ResponseWriter, status int) {
	http.Error(w, http.StatusText(status), status)
}

func routeProduct(w http.ResponseWriter, r *http.Request) {
	id, part, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/products/"), "/")
	product, err := strconv.Atoi(id)
	switch {
	case err != nil || product > lastProduct:
		refuse(w, http.StatusNotFound)
	case part == "price":
		showPrice(w, r, product)
	case part == "related":
		listRelated(w, r, product)
	default:
		showProduct(w, product)
	}
}

func showProduct(w http.ResponseWriter, product int) {
	answer(w, http.StatusOK, object{"id": product, "shelf": shelves[product%50]})
}

func showPrice(w http.ResponseWriter, r *http.Request, product int) {
	pack, _ := strconv.Atoi(r.FormValue("pack"))
	answer(w, http.StatusOK, object{"price": unitPrice(product, pack)})
}

func listRelated(w http.ResponseWriter, r *http.Request, product int) {
	count, err := strconv.Atoi(r.FormValue("limit"))
	if err != nil {
		log.Printf("falling back to the default limit: %v\n%s", err, debug.Stack())
		count = 3
	}
	answer(w, http.StatusOK, object{"first": product + 1, "count": count})
}

func createOrder(w http.ResponseWriter, r *http.Request) {
	var order struct {
		Quantity                  int
		Coupon, Country, Wrapping string
	}
	if json.NewDecoder(r.Body).Decode(&order) != nil {
		refuse(w, http.StatusBadRequest)
		return
	}
	total := order.Quantity * 100
	total -= coupons[order.Coupon].amount
	total += postage[order.Country].amount
	if order.Wrapping != "" && newBug == "same-type" {
		total += wrappings[order.Wrapping].amount
	}
	if order.Wrapping != "" && newBug == "new-type" {
		total += any(order.Wrapping).(int)
	}
	answer(w, http.StatusCreated, object{"total": total})
}

func createQuote(w http.ResponseWriter, r *http.Request) {
	var quote struct{ Total, Count int }
	if json.NewDecoder(r.Body).Decode(&quote) != nil {
		refuse(w, http.StatusBadRequest)
		return
	}
	price := unitPrice(quote.Total, quote.Count)
	answer(w, http.StatusOK, object{"price": price, "clerk": nextClerk()})
}

func showReport(w http.ResponseWriter, r *http.Request) {
	report, err := yearlyReport(strings.TrimPrefix(r.URL.Path, "/reports/"))
	if err != nil {
		panic(err)
	}
	answer(w, http.StatusOK, report)
}

func searchShelves(w http.ResponseWriter, r *http.Request) {
	wanted := regexp.MustCompile(r.FormValue("pattern"))
	found := []string{}
	for _, shelf := range shelves {
		if wanted.MatchString(shelf) {
			found = append(found, shelf)
		}
	}
	answer(w, http.StatusOK, found)
}
