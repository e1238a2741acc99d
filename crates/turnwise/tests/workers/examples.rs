//! The example that needs workers.

use std::fs;

use crate::{farm::Farm, support::repository};

#[test]
fn transcribe_folder_saves_each_text_and_counts_the_recording_that_fails() {
    let farm = Farm::new();
    let _worker = farm.worker(&["--jobs", "2"]);
    let flow = fs::read_to_string(repository("examples/transcribe-folder.yaml")).unwrap();
    let place = farm.place(&flow.replace("runs_on: gpu", "runs_on: QUEUE"));
    place.write("talks/first.wav", "words of the first");
    place.write("talks/the second.wav", "words of the second");
    place.write("talks/silent.wav", "");

    let done = place.run(r#"run flow.yaml -i files=talks/*.wav -i transcriber=["grep","words"]"#).ok();
    assert_eq!(done.stdout, "Transcribed 2 of 3 recordings.\n");
    assert_eq!(place.read("talks/first.wav.txt"), "words of the first\n");
    assert_eq!(place.read("talks/the second.wav.txt"), "words of the second\n");
    assert!(!place.path("talks/silent.wav.txt").exists());
}
