use flate2::{Compress, Compression, FlushCompress};
use tar::{EntryType, Header};

use super::*;

/// The start of a pack: an empty index, and `count` members that each hold `mib` of zeros.
fn pack(kind: EntryType, mib: u64, count: usize) -> Vec<u8> {
    // Each piece is compressed by itself, so that one can be repeated.
    let deflate = |bytes: &[u8]| {
        let mut piece = Vec::with_capacity(1 << 16);
        let mut compress = Compress::new(Compression::default(), false);
        compress.compress_vec(bytes, &mut piece, FlushCompress::Full).unwrap();
        piece
    };
    let header = |path: &str, kind, size| {
        let mut header = Header::new_gnu();
        header.set_path(path).unwrap();
        header.set_entry_type(kind);
        header.set_size(size);
        header.set_mode(0o644);
        header.set_cksum();
        deflate(header.as_bytes())
    };
    let gzip = vec![0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
    let zeros = deflate(&vec![0; MIB as usize]).repeat(mib as usize);
    let member = [header("suite/a", kind, mib * MIB), zeros].concat();
    [gzip, header("skillwhet-pack.json", EntryType::Regular, 0), member.repeat(count)].concat()
}

#[track_caller]
fn refused(pack: Vec<u8>, limit: &str) {
    let project = Project::new();
    run(project.write("suite.tgz", pack), "suite inspect suite.tgz")
        .exits(2)
        .says("suite.tgz: this pack cannot be used")
        .says(limit);
}

#[test]
fn a_huge_member() {
    refused(pack(EntryType::Regular, 4096, 1), "suite/a is over the limit of 128 MiB");
}

#[test]
fn a_huge_path_or_attribute() {
    for kind in [EntryType::GNULongName, EntryType::XHeader] {
        refused(pack(kind, 4096, 1), "path and attributes are over the limit of 8 KiB");
    }
}

#[test]
#[ignore = "takes seconds to reach"]
fn members_that_add_up() {
    refused(pack(EntryType::Regular, 128, 32), "its files are over the limit of 512 MiB");
}

#[test]
#[ignore = "takes seconds to reach"]
fn too_many_members() {
    refused(pack(EntryType::Regular, 0, 1_000_000), "over 100000 files, which is the limit");
}

#[track_caller]
fn download_is_refused(headers: &'static str) {
    let url = format!("{}/suite.tgz", endless_server(headers));
    run(&Project::new(), &format!("suite inspect {url}#sha256={}", "0".repeat(64)))
        .exits(2)
        .says(&format!("{url}: cannot fetch this: it is over the limit of 512 MiB"));
}

#[test]
fn a_huge_download() {
    download_is_refused("content-length: 1000000000000\r\n");
}

#[test]
#[ignore = "takes seconds to reach"]
fn an_endless_download() {
    download_is_refused("");
}
