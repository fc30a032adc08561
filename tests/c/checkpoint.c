// Reading a checkpoint by name.
#include <unistd.h>

#include "custom.h"

TEST(a_reader_lists_and_gives_the_tensors) {
  save_checkpoint("modèle 1", 1);
  TF_CheckpointReader* reader = MUST(TF_NewCheckpointReader("modèle 1", STATUS));
  EXPECT_INT(TF_CheckpointReaderSize(reader), 2);
  EXPECT_TEXT(TF_CheckpointReaderGetVariable(reader, 0), "weights");
  EXPECT(!TF_CheckpointReaderGetVariable(reader, 2));
  EXPECT(TF_CheckpointReaderHasTensor(reader, "words") && !TF_CheckpointReaderHasTensor(reader, "word"));
  EXPECT_INT(TF_CheckpointReaderGetVariableDataType(reader, "words"), TF_STRING);
  EXPECT_INT(TF_CheckpointReaderGetVariableNumDims(reader, "weights"), 2);
  int64_t dims[2];
  EXPECT_ERROR(TF_INVALID_ARGUMENT, "num_dims is 1", TF_CheckpointReaderGetVariableShape(reader, "weights", dims, 1, STATUS));
  OK(TF_CheckpointReaderGetVariableShape(reader, "weights", dims, 2, STATUS));
  EXPECT(dims[0] == 1 && dims[1] == 3);
  EXPECT_FLOATS(MUST(TF_CheckpointReaderGetTensor(reader, "weights", STATUS)), 1, 2, 3);
  const TF_TString* words = TF_TensorData(MUST(TF_CheckpointReaderGetTensor(reader, "words", STATUS)));
  EXPECT_TEXT(text_of((Wire){TF_StringGetDataPointer(words), TF_StringGetSize(words)}), "tea");
  EXPECT_ERROR(TF_NOT_FOUND, "\"bias\"", TF_CheckpointReaderGetTensor(reader, "bias", STATUS));
}

TEST(a_reader_notices_what_is_absent_replaced_or_damaged) {
  EXPECT_ERROR(TF_NOT_FOUND, "no checkpoint at saved", TF_NewCheckpointReader("saved", STATUS));
  save_checkpoint("saved", 1);
  TF_CheckpointReader* stale = MUST(TF_NewCheckpointReader("saved", STATUS));
  save_checkpoint("saved", 9);
  EXPECT_ERROR(TF_ABORTED, "saved again", TF_CheckpointReaderGetTensor(stale, "weights", STATUS));
  TF_CheckpointReader* reader = MUST(TF_NewCheckpointReader("saved.index", STATUS));
  EXPECT(!truncate("saved.data-00000-of-00001", 4));
  EXPECT_ERROR(TF_OUT_OF_RANGE, "is cut off", TF_CheckpointReaderGetTensor(reader, "weights", STATUS));
  EXPECT(!truncate("saved.data-00000-of-00001", 1000));
  EXPECT_ERROR(TF_DATA_LOSS, "saved.data", TF_CheckpointReaderGetTensor(reader, "weights", STATUS));
}
