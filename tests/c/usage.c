// What the process holds: the library's own figures, and the system's.
#include <dirent.h>

#include "harness.h"
#include "tfgo/metrics.h"

int64_t metric(const char* name) {
  TF_Buffer scrape = {0};
  OK(TF_MetricsToPrometheusText(&scrape, STATUS));
  char *text = strndup(scrape.data, scrape.length), *rest = text;
  int64_t sum = 0;
  for (char* line; (line = strsep(&rest, "\n"));) {
    if (!strncmp(line, name, strlen(name))) sum += atof(strrchr(line, ' '));
  }
  free(text);
  scrape.data_deallocator((void*)scrape.data, scrape.length);
  return sum;
}

int64_t process_figure(const char* name) {
  FILE* file = fopen("/proc/self/status", "r");
  char line[256];
  do {
    if (!file || !fgets(line, sizeof line, file)) FAIL("/proc/self/status has no %s", name);
  } while (strncmp(line, name, strlen(name)));
  fclose(file);
  return atoll(strchr(line, ':') + 1);
}

int open_files(void) {
  DIR* folder = opendir("/proc/self/fd");
  EXPECT(folder);
  int count = 0;
  for (struct dirent* entry; (entry = readdir(folder));) count += entry->d_name[0] != '.';
  closedir(folder);
  return count - 1;  // One is the folder's.
}

__attribute__((weak)) void __asan_init(void);

bool has_sanitizer(void) { return __asan_init; }
