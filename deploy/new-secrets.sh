#!/bin/sh
# Makes the passwords and the operator key that compose.yaml needs, beside this script. It replaces none.
set -eu
cd "$(dirname "$0")"
umask 077

random() { od -An -N24 -tx1 /dev/urandom | tr -d ' \n'; }

if [ ! -e .env ]; then
    printf 'POSTGRES_PASSWORD=%s\nGRAFANA_PASSWORD=%s\n' "$(random)" "$(random)" >.env
fi
mkdir -p secrets
chmod 700 secrets
if [ ! -e secrets/operator-keys ]; then
    printf 'operator-%s\n' "$(random)" >secrets/operator-keys
fi
# The container's user must read the mounted file. On the host, the folder keeps others out.
chmod 644 secrets/operator-keys
echo "The passwords are in $PWD/.env, and the operator key is in $PWD/secrets/operator-keys."
