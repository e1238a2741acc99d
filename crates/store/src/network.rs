//! Whether a folder is on another computer. SQLite's write-ahead log needs memory that all users of a store share,
//! which a network file system does not give them, so two computers would damage the store.

use std::{io, path::Path};

/// The kind of network file system that an existing folder is on, if it is on one.
#[cfg(target_os = "linux")]
pub fn file_system(folder: &Path) -> io::Result<Option<String>> {
    // Some containers have no `/proc`.
    let mounts = std::fs::read("/proc/self/mounts").unwrap_or_default();
    Ok(in_mount_table(&String::from_utf8_lossy(&mounts), &folder.canonicalize()?).map(str::to_owned))
}

#[cfg(target_os = "linux")]
fn in_mount_table<'a>(mounts: &'a str, folder: &Path) -> Option<&'a str> {
    // `9p` is left out, since sandboxes such as gVisor show local folders so.
    const OF_NETWORKS: [&str; 19] = [
        "afs",
        "beegfs",
        "ceph",
        "cifs",
        "gfs2",
        "gpfs",
        "lustre",
        "nfs",
        "nfs4",
        "ocfs2",
        "smb3",
        "fuse.ceph-fuse",
        "fuse.gcsfuse",
        "fuse.glusterfs",
        "fuse.gvfsd-fuse",
        "fuse.juicefs",
        "fuse.rclone",
        "fuse.s3fs",
        "fuse.sshfs",
    ];
    let over_folder = mounts.lines().filter_map(|mount| {
        let mut fields = mount.split(' ').skip(1);
        let place = fields.next()?.replace(r"\040", " ");
        let kind = fields.next()?;
        folder.starts_with(&place).then_some((place.len(), kind))
    });
    // The innermost mount counts, and of several in one place the last.
    let (_, kind) = over_folder.max_by_key(|(depth, _)| *depth)?;
    OF_NETWORKS.contains(&kind).then_some(kind)
}

#[cfg(target_os = "macos")]
pub fn file_system(folder: &Path) -> io::Result<Option<String>> {
    use nix::{mount::MntFlags, sys::statfs::statfs};

    let mount = statfs(folder)?;
    Ok((!mount.flags().contains(MntFlags::MNT_LOCAL)).then(|| mount.filesystem_type_name().to_owned()))
}

/// The full path of a mapped drive names its server too.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn file_system(folder: &Path) -> io::Result<Option<String>> {
    let is_shared = folder.canonicalize()?.to_string_lossy().starts_with(r"\\?\UNC\");
    Ok(is_shared.then(|| "a Windows share".to_owned()))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn the_innermost_mount_says_whether_a_folder_is_on_the_network() {
        let mounts = "/dev/sda1 / ext4 rw 0 0\n\
                      systemd-1 /home autofs rw 0 0\n\
                      server:/home /home nfs4 rw 0 0\n\
                      /dev/sdb1 /home/ada/local ext4 rw 0 0\n\
                      ada@server: /mnt/my\\040files fuse.sshfs rw 0 0\n";
        let kind = |folder| in_mount_table(mounts, Path::new(folder));
        assert_eq!(kind("/home/ada/.dsh/turnwise"), Some("nfs4"));
        assert_eq!(kind("/mnt/my files/turnwise"), Some("fuse.sshfs"));
        assert_eq!(kind("/home/ada/local/turnwise"), None);
        assert_eq!(kind("/homework"), None);
    }
}
