import java.sql.DriverManager;
import java.sql.SQLException;

/** As client.py. */
class Client {
    void main(String[] arguments) throws SQLException {
        var connection = DriverManager.getConnection(arguments[0].replace("http:", "jdbc:trino:"), "lab", null);
        for (String line; (line = IO.readln()) != null; ) {
            try (var statement = connection.prepareStatement(line)) {
                if (line.contains("?")) statement.setInt(1, 7);
                String first = null;
                if (statement.execute()) {
                    for (var rows = statement.getResultSet(); rows.next(); ) first = first == null ? rows.getString(1) : first;
                }
                IO.println("ok " + (first == null ? statement.getUpdateCount() : first));
            } catch (SQLException | RuntimeException error) {
                IO.println("error " + error.toString().replace('\n', ' '));
            }
        }
    }
}
