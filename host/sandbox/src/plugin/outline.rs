//! What a component is, read from its imports and exports without compiling it.

use semver::{Version, VersionReq};
use skillwhet_core::text::one_line;
use wasmparser::{BinaryReaderError, ComponentTypeRef, Parser, Payload};

use super::PluginKind;

const PACKAGE: &str = "skillwhet:plugin";
const WASI_PACKAGES: [&str; 6] =
    ["wasi:cli", "wasi:clocks", "wasi:filesystem", "wasi:io", "wasi:random", "wasi:sockets"];

/// The names that a component imports and exports.
#[derive(Default)]
pub struct Outline<'a> {
    imports: Vec<&'a str>,
    exports: Vec<&'a str>,
}

impl<'a> Outline<'a> {
    pub fn of(bytes: &'a [u8]) -> Result<Self, String> {
        if Parser::is_core_wasm(bytes) {
            return Err("is a core WebAssembly module, not a component; build it for \
                        wasm32-wasip2, or wrap it with `wasm-tools component new`"
                .into());
        }
        if !Parser::is_component(bytes) {
            return Err("is not a WebAssembly component; name the built .wasm file".into());
        }
        Self::parse(bytes).map_err(|error| {
            format!("is damaged ({}); build it again", one_line(error.message(), 200))
        })
    }

    fn parse(bytes: &'a [u8]) -> Result<Self, BinaryReaderError> {
        let (mut outline, mut depth) = (Self::default(), 0);
        for payload in Parser::new(0).parse_all(bytes) {
            match payload? {
                Payload::Version { .. } => depth += 1,
                Payload::End(_) => depth -= 1,
                Payload::ComponentImportSection(imports) if depth == 1 => {
                    for import in imports {
                        let import = import?;
                        if !matches!(import.ty, ComponentTypeRef::Type(_)) {
                            outline.imports.push(import.name.name);
                        }
                    }
                }
                Payload::ComponentExportSection(exports) if depth == 1 => {
                    for export in exports {
                        outline.exports.push(export?.name.name);
                    }
                }
                _ => {}
            }
        }
        Ok(outline)
    }

    /// With the version of the interface that it exports.
    pub fn kind(&self) -> Result<(PluginKind, Version), String> {
        let interfaces = self.exports.iter().filter_map(|name| Interface::parse(name));
        let mut kinds = interfaces.filter_map(|found| Some((found.kind()?, found)));
        match (kinds.next(), kinds.next()) {
            (Some((kind, interface)), None) => {
                interface.check_version().map(|()| (kind, interface.version))
            }
            (Some((one, _)), Some((other, _))) => {
                Err(format!("is of two kinds ({one} and {other}); build one component for each"))
            }
            (None, _) => Err(format!(
                "is built for another world (it exports [{}]); build it for the `scorer`, \
                 `lint-rule` or `edit-validator` world of {PACKAGE}@{}",
                one_line(&self.exports.join(", "), 200),
                host_version(),
            )),
        }
    }

    /// Fails for an import that the sandbox does not offer.
    pub fn imports_filesystem(&self) -> Result<bool, String> {
        let mut filesystem = false;
        for name in &self.imports {
            match Interface::parse(name) {
                Some(ours @ Interface { package: PACKAGE, .. }) => ours.check_version()?,
                Some(wasi) if wasi.is_wasi() => filesystem |= wasi.package == "wasi:filesystem",
                _ => {
                    return Err(format!(
                        "imports `{}`, which the sandbox does not offer; a plugin may import \
                         only {PACKAGE} and WASI 0.2, without HTTP",
                        one_line(name, 200),
                    ));
                }
            }
        }
        Ok(filesystem)
    }
}

/// A name such as `wasi:io/poll@0.2.0`.
struct Interface<'a> {
    package: &'a str,
    name: &'a str,
    version: Version,
}

impl<'a> Interface<'a> {
    fn parse(whole: &'a str) -> Option<Self> {
        let (package, rest) = whole.split_once('/')?;
        let (name, version) = rest.split_once('@')?;
        Some(Self { package, name, version: version.parse().ok()? })
    }

    /// The kind of plugin that exports this.
    fn kind(&self) -> Option<PluginKind> {
        match (self.package, self.name) {
            (PACKAGE, "scorer-api") => Some(PluginKind::Scorer),
            (PACKAGE, "lint-rule-api") => Some(PluginKind::LintRule),
            (PACKAGE, "edit-validator-api") => Some(PluginKind::Validator),
            _ => None,
        }
    }

    fn is_wasi(&self) -> bool {
        WASI_PACKAGES.contains(&self.package) && (self.version.major, self.version.minor) == (0, 2)
    }

    /// A minor version only adds, so the host runs any plugin of its major version that is
    /// not newer than itself.
    fn check_version(&self) -> Result<(), String> {
        let (host, plugin) = (host_version(), &self.version);
        if VersionReq::parse(&format!("^{plugin}")).is_ok_and(|needed| needed.matches(&host)) {
            return Ok(());
        }
        let remedy = if *plugin > host { "upgrade skillwhet" } else { "build it again" };
        Err(format!("is built for {PACKAGE}@{plugin}, but this skillwhet has {host}; {remedy}"))
    }
}

pub fn host_version() -> Version {
    let declared = skillwhet_wit::SOURCE.lines().find_map(|line| {
        line.strip_prefix("package ")?.split_once('@')?.1.strip_suffix(';')?.parse().ok()
    });
    declared.expect("the WIT package has a version")
}
