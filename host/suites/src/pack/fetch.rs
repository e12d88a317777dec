//! Fetching a pack that is pinned by its digest.

use std::{
    error::Error,
    io::Write,
    path::{Path, PathBuf},
    time::Duration,
};

use reqwest::{Client, Url, redirect};
use sha2::{Digest as _, Sha256};
use skillwhet_core::{Digest, Setting, size::in_units};
use skillwhet_files::Folder;
use tempfile::NamedTempFile;

use super::is_pack;
use crate::{
    error::{Result, SuiteError},
    limits::FILES,
};

const PIN: &str = "sha256=";
const MAX_BYTES: u64 = FILES.total_bytes;
const SILENCE: Duration = Duration::from_secs(30);
const DEADLINE: Duration = Duration::from_secs(600);

pub fn is_url(text: &str) -> bool {
    text.split_once("://").is_some_and(|(scheme, _)| scheme.chars().all(char::is_alphabetic))
}

/// The pack's path in `cache`. Nothing is kept or parsed until its digest matches.
pub async fn fetch(typed: &str, cache: &Path) -> Result<PathBuf> {
    let url = Url::parse(typed).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| {
        SuiteError::in_file(&Setting::Suite.to_string(), "give an http or https URL, or a path")
    })?;
    // A password or a query may be a key.
    let shown = format!("{}{}", url.origin().ascii_serialization(), url.path());
    let refuse = |problem: String| SuiteError::in_file(&shown, problem);
    let pin = url.fragment().and_then(|pin| pin.strip_prefix(PIN)?.parse::<Digest>().ok());
    let pin = pin.ok_or_else(|| {
        refuse(format!(
            "a URL must be pinned, so that its content cannot change; add #{PIN}DIGEST, with the \
             64 digits that `suite pack` printed or `sha256sum` gives for the file"
        ))
    })?;

    let cache = Folder::create(cache).map_err(|error| refuse(error.to_string()))?;
    let name = format!("{pin}.tgz");
    if !cache.read_file(&name, MAX_BYTES).is_ok_and(|file| file.digest() == pin) {
        let mut partial =
            NamedTempFile::new_in(cache.root()).map_err(|error| refuse(unstored(error)))?;
        let digest = download(url, &mut partial).await;
        let digest = digest.map_err(|error| refuse(format!("cannot fetch this: {error}")))?;
        if digest != pin {
            return Err(refuse(format!(
                "its digest is {digest}, not the pinned one, so it was not used; check the URL, \
                 and ask the suite's author whether it has changed"
            )));
        }
        if !is_pack(partial.path()) {
            return Err(refuse("this is not a pack; make one with `suite pack`".into()));
        }
        partial.persist(cache.root().join(&name)).map_err(|error| refuse(unstored(error)))?;
    }
    Ok(cache.root().join(name))
}

fn unstored(error: impl Error) -> String {
    format!("it cannot be stored ({error}); make room in your cache folder")
}

async fn download(url: Url, file: &mut impl Write) -> Result<Digest, String> {
    let explain = |error: reqwest::Error| {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source());
        format!("{}; check the URL", causes.last().unwrap_or(&error))
    };
    let request = client(&url).map_err(explain)?.get(url);
    let mut response =
        request.send().await.and_then(|it| it.error_for_status()).map_err(explain)?;
    let (mut hasher, mut received) = (Sha256::new(), 0);
    let promised = response.content_length().unwrap_or(0);
    while promised.max(received) <= MAX_BYTES {
        let Some(chunk) = response.chunk().await.map_err(explain)? else {
            return Ok(Digest(hasher.finalize().into()));
        };
        received += chunk.len() as u64;
        hasher.update(&chunk);
        file.write_all(&chunk).map_err(unstored)?;
    }
    Err(format!("it is over the limit of {}; check the URL", in_units(MAX_BYTES)))
}

fn client(url: &Url) -> reqwest::Result<Client> {
    #[allow(deprecated, reason = "the models use ring too, and a process has one provider")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    // Release pages redirect to their storage. Plain HTTP could lead into the user's own network.
    let first = url.origin();
    let policy = redirect::Policy::custom(move |to| {
        if to.previous().len() > 5 {
            to.error("it redirects over 5 times")
        } else if to.url().scheme() == "https" || to.url().origin() == first {
            to.follow()
        } else {
            to.error("it redirects to another host without https")
        }
    });
    let mut builder = Client::builder().redirect(policy).referer(false);
    builder = builder.connect_timeout(SILENCE).read_timeout(SILENCE).timeout(DEADLINE);
    if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
        // This must work behind a proxy, and on a machine with no certificates.
        builder = builder.no_proxy();
        if url.scheme() == "http" {
            builder = builder.tls_certs_only([]);
        }
    }
    builder.build()
}
