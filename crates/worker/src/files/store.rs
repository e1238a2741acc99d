//! The store that `TURNWISE_FILES` names.

use std::{
    fs,
    ops::Range,
    sync::Arc,
    time::{Duration, SystemTime},
};

use futures_util::{StreamExt, TryStreamExt, future::ready};
use object_store::{
    ClientConfigKey, Error as StoreError, ObjectMeta, ObjectStore, ObjectStoreExt, PutMode, RetryConfig,
    aws::{AmazonS3Builder, AmazonS3ConfigKey},
    local::LocalFileSystem,
    path::Path,
};
use turnwise_flow::{Words, words};
use turnwise_snapshots::{Error, Result};
use url::Url;

/// All our objects lie in this folder of the store, and a sweep touches nothing else.
const OURS: &str = "turnwise-files";
const BAD_SETTING: &str = "files-setting";
/// The usual 30 seconds are too few for a batch on a slow line.
const LONGEST_REQUEST: &str = "5m";

#[derive(Clone)]
pub struct Store {
    objects: Arc<dyn ObjectStore>,
    root: Path,
    url: Arc<str>,
}

pub struct Found {
    pub size: u64,
    pub age: Duration,
}

impl Store {
    pub fn open(text: &str) -> Result<Self> {
        // The text is not repeated, since it may hold a key.
        let bad_url = || error(BAD_SETTING, words!(travel.bad_url));
        let url = Url::parse(text.trim()).map_err(|_| bad_url())?;
        if !url.username().is_empty() || url.password().is_some() || url.query().is_some() || url.fragment().is_some() {
            return Err(bad_url());
        }
        let refused =
            |why: &dyn ToString| error(BAD_SETTING, words!(travel.refused, url = url.as_str(), why = why.to_string()));
        let (objects, root): (Arc<dyn ObjectStore>, Path) = match (url.scheme(), url.host_str()) {
            ("file", _) => {
                let folder = url.to_file_path().map_err(|()| bad_url())?.join(OURS);
                fs::create_dir_all(&folder).map_err(|why| refused(&why))?;
                // If it lies in a workspace, this keeps it from being sent with each job.
                let rules = folder.join(".gitignore");
                if !rules.exists() {
                    fs::write(rules, "*\n").map_err(|why| refused(&why))?;
                }
                let root = Path::from_absolute_path(&folder).map_err(|why| refused(&why))?;
                (Arc::new(LocalFileSystem::new().with_fsync(true)), root)
            }
            ("s3", Some(bucket)) => {
                #[allow(deprecated, reason = "ring builds on every platform with only a C compiler")]
                rustls::crypto::ring::default_provider().install_default().ok();
                // Whoever calls tries again for longer, and says meanwhile that the store is away.
                let retry =
                    RetryConfig { max_retries: 3, retry_timeout: Duration::from_secs(5), ..RetryConfig::default() };
                let builder = AmazonS3Builder::from_env()
                    .with_bucket_name(bucket)
                    .with_retry(retry)
                    .with_config(AmazonS3ConfigKey::Client(ClientConfigKey::Timeout), LONGEST_REQUEST);
                let root = Path::from_url_path(format!("{}/{OURS}", url.path().trim_end_matches('/')));
                (Arc::new(builder.build().map_err(|why| refused(&why))?), root.map_err(|why| refused(&why))?)
            }
            _ => return Err(bad_url()),
        };
        Ok(Self { objects, root, url: url.as_str().into() })
    }

    pub async fn put(&self, name: &str, bytes: Vec<u8>) -> Result<()> {
        self.objects.put(&self.path(name), bytes.into()).await.map(drop).map_err(|why| self.failed(why))
    }

    /// Says `false` if the object exists.
    pub async fn create(&self, name: &str, bytes: Vec<u8>) -> Result<bool> {
        match self.objects.put_opts(&self.path(name), bytes.into(), PutMode::Create.into()).await {
            Ok(_) => Ok(true),
            Err(StoreError::AlreadyExists { .. }) => Ok(false),
            Err(why) => Err(self.failed(why)),
        }
    }

    pub async fn find(&self, name: &str) -> Result<Option<Found>> {
        let found = self.unless_absent(self.objects.head(&self.path(name)).await)?;
        Ok(found.map(|found| Found { size: found.size, age: age_of(&found) }))
    }

    pub async fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let read = async { self.objects.get(&self.path(name)).await?.bytes().await };
        Ok(self.unless_absent(read.await)?.map(Vec::from))
    }

    /// An object that ends before the range counts as absent.
    pub async fn get_range(&self, name: &str, range: Range<u64>) -> Result<Option<Vec<u8>>> {
        match self.unless_absent(self.objects.get_range(&self.path(name), range.clone()).await) {
            Ok(bytes) => Ok(bytes.map(Vec::from)),
            Err(_) if self.find(name).await?.is_none_or(|found| found.size < range.end) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub async fn remove(&self, name: &str) -> Result<()> {
        self.unless_absent(self.objects.delete(&self.path(name)).await).map(drop)
    }

    pub async fn remove_older_than(&self, age: Duration) -> Result<()> {
        let is_old =
            move |object: &ObjectMeta| age_of(object) > age && object.location.filename() != Some(".gitignore");
        let old = self.objects.list(Some(&self.root)).try_filter(move |object| ready(is_old(object)));
        let mut removals = self.objects.delete_stream(old.map_ok(|object| object.location).boxed());
        while let Some(removal) = removals.next().await {
            self.unless_absent(removal)?;
        }
        Ok(())
    }

    fn path(&self, name: &str) -> Path {
        self.root.parts().chain(Path::from(name).parts()).collect()
    }

    fn unless_absent<T>(&self, outcome: object_store::Result<T>) -> Result<Option<T>> {
        match outcome {
            Ok(value) => Ok(Some(value)),
            Err(StoreError::NotFound { .. }) => Ok(None),
            Err(why) => Err(self.failed(why)),
        }
    }

    fn failed(&self, cause: StoreError) -> Error {
        let url = &self.url;
        let why = cause.to_string();
        match cause {
            // What a write does not find is the bucket.
            StoreError::NotFound { .. } | StoreError::PermissionDenied { .. } | StoreError::Unauthenticated { .. } => {
                error(BAD_SETTING, words!(travel.refused, url, why))
            }
            _ => error("files-unreachable", words!(travel.unreachable, url, why)),
        }
    }
}

fn age_of(object: &ObjectMeta) -> Duration {
    SystemTime::from(object.last_modified).elapsed().unwrap_or_default()
}

pub fn error(code: &'static str, message: Words) -> Error {
    Error { code, message, files: Vec::new() }
}
