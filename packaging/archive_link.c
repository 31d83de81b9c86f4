/* A library with nothing but a link to libarchive. auditwheel follows the link and puts a copy into
 * the wheel, and `migrate` opens this when it meets an archive. */
int md_archive_link(void);

int md_archive_link(void) {
    return 0;
}
