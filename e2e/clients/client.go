// As client.py, for one value and with no TLS.
package main

import (
	"bufio"
	"database/sql"
	"fmt"
	"os"
	"strings"

	_ "github.com/trinodb/trino-go-client/trino"
)

func run(database *sql.DB, statement string) (first string, err error) {
	var parameters []any
	if strings.Contains(statement, "?") {
		parameters = append(parameters, 7)
	}
	rows, err := database.Query(statement, parameters...)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	if rows.Next() {
		if err := rows.Scan(&first); err != nil {
			return "", err
		}
	}
	for rows.Next() {
	}
	return first, rows.Err()
}

func main() {
	database, err := sql.Open("trino", strings.Replace(os.Args[1], "://", "://lab@", 1))
	if err != nil {
		panic(err)
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if first, err := run(database, lines.Text()); err != nil {
			fmt.Printf("error %q\n", err)
		} else {
			fmt.Println("ok", first)
		}
	}
}
