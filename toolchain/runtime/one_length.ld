/* include/hexsim_note.h defines these. */
ASSERT(!(DEFINED(__hvx_length_64) && DEFINED(__hvx_length_128)),
       "some files are built for 64-byte HVX vectors and others for 128. Give them all the same -mhvx-length, or -mno-hvx to those that use no vectors.")
