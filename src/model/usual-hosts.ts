// Where projects get their packages, toolchains and sources. A host that exists to take uploads is not among them,
// such as upload.pypi.org, crates.io's API, api.github.com or a storage service on which anyone can have a bucket.
const DOWNLOADS = `
  registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com npm.jsr.io jsr.io deno.land dl.deno.land nodejs.org
  pypi.org files.pythonhosted.org www.python.org releases.astral.sh download.pytorch.org
  conda.anaconda.org repo.anaconda.com
  index.crates.io static.crates.io static.rust-lang.org
  proxy.golang.org sum.golang.org go.dev dl.google.com
  repo.maven.apache.org repo1.maven.org maven.google.com services.gradle.org downloads.gradle.org
  plugins.gradle.org plugins-artifacts.gradle.org
  rubygems.org index.rubygems.org cache.ruby-lang.org
  api.nuget.org globalcdn.nuget.org repo.packagist.org packagist.org repo.hex.pm builds.hex.pm pub.dev
  cdn.cocoapods.org hackage.haskell.org cran.r-project.org cloud.r-project.org
  github.com codeload.github.com raw.githubusercontent.com objects.githubusercontent.com
  release-assets.githubusercontent.com gitlab.com bitbucket.org
  cdn.playwright.dev playwright.download.prss.microsoft.com download.cypress.io cdn.cypress.io binaries.prisma.sh
  mise-versions.jdx.dev
`;

export const USUAL_HOSTS = DOWNLOADS.trim()
  .split(/\s+/)
  .map((name) => `${name}:443`);
