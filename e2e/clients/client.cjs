// As client.py, for one value and with no TLS. This library has no parameters.
const { Trino, BasicAuth } = require("trino-client");

async function main() {
  const trino = Trino.create({ server: process.argv[2], auth: new BasicAuth("lab") });
  for await (const line of require("node:readline").createInterface({ input: process.stdin })) {
    try {
      const rows = [];
      for await (const page of await trino.query(line.replace("?", "7"))) {
        if (page.error) throw new Error(page.error.message);
        rows.push(...(page.data ?? []));
      }
      console.log("ok", String(rows[0][0]));
    } catch (error) {
      console.log("error", JSON.stringify(String(error)));
    }
  }
}

main();
