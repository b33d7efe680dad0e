package main

import (
	"fmt"
	"strconv"
	"sync/atomic"
)

const lastProduct = 9999

type charge struct{ amount int }

var (
	coupons   = map[string]*charge{"NONE": {0}, "SPRING": {10}, "STAFF": {30}}
	postage   = map[string]*charge{"DE": {4}, "FR": {6}, "IT": {7}}
	wrappings = map[string]*charge{"plain": {1}}
	shelves   = nameShelves(49)
	clerks    = []string{"ada", "bob"}
	turns     atomic.Int64
)

func nameShelves(count int) (names []string) {
	for number := 0; number < count; number++ {
		names = append(names, fmt.Sprint("shelf-", number))
	}
	return names
}

func unitPrice(total, count int) int {
	return total / count
}

func nextClerk() string {
	return clerks[(turns.Add(1)-1)%3]
}

func yearlyReport(year string) (object, error) {
	number, err := strconv.Atoi(year)
	if err != nil {
		return nil, fmt.Errorf("cannot make the report for %s: %w", year, err)
	}
	return object{"year": number, "orders": number % 97}, nil
}
