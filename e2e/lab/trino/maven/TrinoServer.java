package io.trino.server;

/** Stands in for the main class of trino-server-main, which is not on Maven Central. */
public final class TrinoServer {
    public static void main(String[] args) {
        new Server().start(TrinoServer.class.getPackage().getImplementationVersion());
    }
}
