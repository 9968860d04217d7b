import io.trino.sql.parser.ParsingException;
import io.trino.sql.parser.SqlParser;
import io.trino.sql.tree.*;
import java.nio.charset.StandardCharsets;

/** Prints what Trino's own parser makes of each statement of the input, where a NUL ends one: read, write or invalid. */
class Parser {
    final SqlParser parser = new SqlParser();

    boolean reads(Statement statement) {
        return switch (statement) {
            case ExecuteImmediate outer -> reads(parser.createStatement(outer.getStatement().getValue()));
            case ExplainAnalyze outer -> reads(outer.getStatement());
            default -> statement.getClass().getSimpleName().matches("Query|Explain|Show.*|Describe.*");
        };
    }

    void main() throws java.io.IOException {
        for (String sql : new String(System.in.readAllBytes(), StandardCharsets.UTF_8).split("\0")) {
            try {
                IO.println(reads(parser.createStatement(sql)) ? "read" : "write");
            } catch (ParsingException error) {
                IO.println("invalid");
            }
        }
    }
}
