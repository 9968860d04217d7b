package lab;

import com.google.inject.AbstractModule;
import com.google.inject.Provides;
import com.google.inject.Singleton;
import io.trino.plugin.base.mapping.IdentifierMapping;
import io.trino.plugin.jdbc.*;
import io.trino.plugin.jdbc.credential.CredentialProvider;
import io.trino.plugin.jdbc.logging.RemoteQueryModifier;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.type.*;
import java.sql.Connection;
import java.sql.Types;
import java.util.Optional;
import java.util.Set;

import static io.trino.plugin.jdbc.StandardColumnMappings.*;

/** The connector `postgresql` on Trino's own JDBC base, for integer, bigint and text columns only. */
public class PostgreSqlStandIn extends JdbcPlugin {
    public PostgreSqlStandIn() {
        super("postgresql", Bindings::new);
    }

    public static class Bindings extends AbstractModule {
        @Provides @Singleton @ForBaseJdbc
        ConnectionFactory connections(BaseJdbcConfig config, CredentialProvider credentials) {
            return DriverConnectionFactory.builder(new org.postgresql.Driver(), config.getConnectionUrl(), credentials).build();
        }

        @Provides @Singleton @ForBaseJdbc
        JdbcClient client(ConnectionFactory connections, QueryBuilder queries, IdentifierMapping names, RemoteQueryModifier modifier) {
            return new BaseJdbcClient("\"", connections, queries, Set.of(), names, modifier, true) {
                @Override
                public Optional<ColumnMapping> toColumnMapping(ConnectorSession session, Connection connection, JdbcTypeHandle type) {
                    return Optional.ofNullable(switch (type.jdbcType()) {
                        case Types.INTEGER -> integerColumnMapping();
                        case Types.BIGINT -> bigintColumnMapping();
                        case Types.VARCHAR -> varcharColumnMapping(VarcharType.VARCHAR, true);
                        default -> null;
                    });
                }

                @Override
                public WriteMapping toWriteMapping(ConnectorSession session, Type type) {
                    return switch (type) {
                        case IntegerType _ -> WriteMapping.longMapping("integer", integerWriteFunction());
                        case BigintType _ -> WriteMapping.longMapping("bigint", bigintWriteFunction());
                        case VarcharType _ -> WriteMapping.sliceMapping("text", varcharWriteFunction());
                        default -> throw new UnsupportedOperationException("the lab's connector cannot write " + type);
                    };
                }

                // PostgreSQL refuses a schema in the new name, and a write ends by renaming within one.
                @Override
                protected void renameTable(ConnectorSession session, Connection connection, String catalog, String schema,
                        String table, String newSchema, String newTable) throws java.sql.SQLException {
                    execute(session, connection, "ALTER TABLE " + quoted(catalog, schema, table) + " RENAME TO " + quoted(newTable));
                }
            };
        }
    }
}
