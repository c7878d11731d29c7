-- The one key that signs records, in hex. Its public half shows whether the private one has been damaged.
CREATE TABLE signing_key (
    private_key TEXT NOT NULL,
    public_key TEXT NOT NULL
);
