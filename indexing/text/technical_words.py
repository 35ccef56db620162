"""Names of tools and terms of programming, which an English dictionary lacks."""

from functools import cache

_WORDS = """
aiohttp alembic ansible antd apollo argocd argparse astro async asyncio auth authn authz axios axum
babel bazel bcrypt biome boto brotli btrfs bunx caddy cargo celery chai chmod chown chroot clippy
cmake cname conda config containerd cors cron crontab csrf ctags cuda cypress cython debian deno
devops django dnsmasq dotenv dotnet drizzle duckdb dynamodb ecdsa emacs enum errno esbuild eslint
etcd fastapi fastify ffmpeg firebase firestore flyway fsync gatsby gcloud gitea github gitlab glibc
golang gradle grafana graphql grpc gunicorn gzip haproxy helm heroku hmac hono htmx htop http https
httpx hugo iframe imap inode ipython isort istio jenkins jest jira jquery jsonb jsonl junit jupyter
kafka keras kibana knex koa kubeadm kubectl kubelet kubernetes laravel ldap leaflet lerna libc
linter linux llvm lodash lxml macos malloc mariadb matplotlib memcached minio mkdir mkdocs mobx
mocha mongo mongodb mongoose mqtt msgpack mssql musl mutex mypy mysql nats neovim nestjs netlify
nextjs nginx nixos nodejs nodemon npmrc numba numpy nunit nuxt nvim oauth oidc ollama onnx openai
openapi opencv openssh openssl oxlint pandas pgsql pinia pipenv pipx pnpm podman polars posix
postcss postgis postgres postgresql preact prisma protobuf psql psycopg pulumi pydantic pyenv
pylint pypi pypy pyqt pyright pyside pyspark pytest pytorch qemu qwik rabbitmq rbac rclone redis
redux regex repl repo rollup rspack rspec rsync rubocop rustc rustfmt rustup rxjs saml sass scipy
scrapy scss sequelize serde sftp shadcn sklearn smtp snmp solr sqlalchemy sqlite sqlx sshd stderr
stdin stdout strace struct sudo supabase svelte sveltekit symfony sympy syscall sysctl systemctl
systemd tauri tensorflow terraform tmux tokio tomcat totp traefik trpc tsconfig tslint tsup
typeorm ubuntu ulid unittest upsert urllib utf uuid uvicorn uvloop valgrind valkey venv vercel vite
vitest vscode vuex wasi wasm webhook webp webpack webrtc websocket wget wsgi asgi xargs xcode xunit
turborepo zlib zstd zustand
"""


def is_technical(word: str) -> bool:
    """Return whether a folded word, or its singular, names a tool, a language or a format."""
    return word in _known() or word.removesuffix("s") in _known()


@cache
def _known() -> frozenset[str]:
    from pygments.lexers import get_all_lexers

    languages = (alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases)
    return frozenset((*_WORDS.split(), *languages))
