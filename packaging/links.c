/* A library with nothing but links to those that are loaded on first use. auditwheel follows the
 * links and puts copies into the wheel, where md_library_load_carried finds them. */
int md_links(void);

int md_links(void) {
    return 0;
}
