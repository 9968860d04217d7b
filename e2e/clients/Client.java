import java.sql.DriverManager;
import java.sql.SQLException;

/** As client.py. */
class Client {
    void main(String[] arguments) throws SQLException {
        boolean isTls = arguments[0].startsWith("https:");
        var url = arguments[0].replaceFirst("https?:", "jdbc:trino:") + (isTls ? "?SSL=true&SSLTrustStorePath=" + System.getenv("AUTHORITY") : "");
        var connection = DriverManager.getConnection(url, "lab", isTls ? "password" : null);
        for (String line; (line = IO.readln()) != null; ) {
            try (var statement = connection.prepareStatement(line)) {
                if (line.contains("?")) statement.setInt(1, 7);
                boolean hasRows = statement.execute();
                String answer = String.valueOf(statement.getUpdateCount());
                for (int count = 1; hasRows && statement.getResultSet().next(); count++) {
                    answer = count == 1 ? statement.getResultSet().getString(1) : count + " rows";
                }
                IO.println("ok " + answer);
            } catch (SQLException | RuntimeException error) {
                IO.println("error " + error.toString().replace('\n', ' '));
            }
        }
    }
}
