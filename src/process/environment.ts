/** What every child gets. It holds no credential and no agent's state. */
export const BASE_VARIABLES = [
  "PATH",
  "HOME",
  "USER",
  "LOGNAME",
  "SHELL",
  "TMPDIR",
  "LANG",
  "LC_ALL",
  "LC_CTYPE",
  "TZ",
];

/** Each tool has its own name for the certificate authorities that it trusts. */
export const CERTIFICATE_VARIABLES = [
  ...["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR", "NIX_SSL_CERT_FILE", "CURL_CA_BUNDLE", "AWS_CA_BUNDLE"],
  ...["GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", "CARGO_HTTP_CAINFO", "HEX_CACERTS_PATH"],
  ...["REQUESTS_CA_BUNDLE", "PIP_CERT", "CONDA_SSL_VERIFY", "BUNDLE_SSL_CA_CERT", "COMPOSER_CAFILE", "DENO_CERT"],
  ...["npm_config_cafile", "NPM_CONFIG_CAFILE", "YARN_CAFILE", "YARN_HTTPS_CA_FILE_PATH"],
];

/** How this machine reaches the network. A password in a proxy's address is redacted by its shape. */
export const NETWORK_VARIABLES = [
  ...["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy"],
  ...["NODE_USE_SYSTEM_CA", "DENO_TLS_CA_STORE"],
  ...CERTIFICATE_VARIABLES,
];

/** The named variables that are set. Exact names only: a prefix would pass on what nobody reviewed. */
export function pickVariables(env: NodeJS.ProcessEnv, names: string[]): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (env[name] === undefined ? [] : [[name, env[name]]])));
}
