/* Made by scripts/order_start.py, which says why. */
SECTIONS { .text.start : {
*alloc.*(.text._RNvM* .text._RNvN* .text._RNvXs4* .text._RNvXsZ* .text.u*)
*blake3.*(.text._R* .text._ZN6blake31* .text._ZN6blake32* .text._ZN6blake33* .text._ZN6blake34H* .text._ZN6blake34a*
    .text._ZN6blake35* .text._ZN6blake36* .text.u*)
*core.*(.text._RNvMN* .text._RNvMs2_NtNt*4core3f* .text._RNvMs3* .text._RNvMsa_Nt*4core3fmtNtB5_9Formatter1*
    .text._RNvMsa_Nt*4core3fmtNtB5_9Formatter3* .text._RNvMsu* .text._RNvNt*4core3f* .text._RNvNtNt*4core3str8*
    .text._RNvNtNt*4core5* .text._RNvNtNt*4core7unicode9* .text._RNvNvM* .text._RNvXN* .text._RNvXs0*
    .text._RNvXs2_NtNt*4core3s* .text._RNvXs8* .text._RNvXs9* .text._RNvXsd* .text._RNvXse* .text._RNvXsi*)
*cranelift_assembler_x64.*(.text._R*)
*cranelift_codegen.*(.text._RNvXsZ* .text._RNvXsq*)
*epicl.*(.text._R* .text._ZN106* .text._ZN13* .text._ZN3std4sync4once4Once15call_once_force*
    .text._ZN3std4sync4once4Once15call_once_force28_$u7b$$u7b$closure$u7d$$u7d$*
    .text._ZN4core3ops8function6FnOnce40call_once$u7b$$u7b$vtable.shim$u7d$$u7d$* .text._ZN4core3ptr110*
    .text._ZN4core3ptr13* .text._ZN4core3ptr2* .text._ZN4core3ptr5* .text._ZN4core3ptr8* .text._ZN4core4*
    .text._ZN5alloc3* .text._ZN5epicl3api2gl8* .text._ZN5epicl3api5queue20clC* .text._ZN5epicl3api5queue8*
    .text._ZN5epicl3api6buffer14cl* .text._ZN5epicl3api6buffer19clEnqueueR* .text._ZN5epicl3api6buffer8*
    .text._ZN5epicl3api6kernel12* .text._ZN5epicl3api6kernel14clC* .text._ZN5epicl3api6kernel14clS*
    .text._ZN5epicl3api6launch22* .text._ZN5epicl3api7context15clC* .text._ZN5epicl3api7program14*
    .text._ZN5epicl3api7program25clCreateProgramWithS* .text._ZN5epicl3api8* .text._ZN5epicl6a* .text._ZN5epicl6handle4*
    .text._ZN5epicl7* .text._ZN5epicl8dispatch2* .text._ZN5epicl8platform8* .text._ZN5epicl9* .text._ZN6* .text.c*
    .text.unlikely._ZN3* .text.unlikely._ZN5a* .text.unlikely._ZN8smallvec17SmallVec$LT$A$GT$21reserve_one_unchecked*)
*epicl_abi.*(.text._R* .text._ZN9epicl_abi6k* .text._ZN9epicl_abi6l* .text._ZN9epicl_abi8*)
*epicl_backend_c.*(.text._R*)
*epicl_backend_cranelift.*(.text._R*)
*epicl_builtins.*(.text._RNvXs_* .text._RNvXsq* .text._ZN14epicl_builtins4* .text._ZN44*
    .text._ZN71_$LT$epicl_builtins..Library$u20$as$u20$epicl_clc..library..Library$GT$7* .text.u*)
*epicl_clc.*(.text._RNvN* .text._RNvXsZ* .text._RNvXs_* .text._RNvXsq* .text._ZN44* .text._ZN4core3ptr56* .text._ZN7*
    .text._ZN9epicl_clc10preprocess10* .text._ZN9epicl_clc10preprocess12Preprocessor1*
    .text._ZN9epicl_clc10preprocess12Preprocessor3*
    .text._ZN9epicl_clc10preprocess6expand53_$LT$impl$u20$epicl_clc..preprocess..Preprocessor$GT$8*
    .text._ZN9epicl_clc13* .text._ZN9epicl_clc5check5scope1* .text._ZN9epicl_clc5le* .text._ZN9epicl_clc5lower4Unit3*
    .text._ZN9epicl_clc5parse6Parser10* .text._ZN9epicl_clc5parse6Parser12* .text._ZN9epicl_clc5parse6Parser16*
    .text._ZN9epicl_clc5parse6Parser3* .text._ZN9epicl_clc5parse6Parser4* .text._ZN9epicl_clc6source7Sources3*
    .text._ZN9epicl_clc6sy* .text._ZN9epicl_clc7session7Session3*
    .text._ZN9hashbrown3map28HashMap$LT$K$C$V$C$S$C$A$GT$6insert* .text._ZN9hashbrown3raw1*
    .text.unlikely._ZN5alloc7raw_vec19RawVec$LT$T$C$A$GT$8grow_one* .text.unlikely._ZN5alloc7raw_vec2*
    .text.unlikely._ZN9hashbrown3raw21RawTable$LT$T$C$A$GT$14reserve_rehash*)
*epicl_compiler_driver.*(.text._RNvXsZ* .text._RNvXs_* .text._RNvXsq* .text._ZN102* .text._ZN10serde_core2de5*
    .text._ZN10serde_json2de1* .text._ZN10serde_json2de21Deserializer$LT$R$GT$12*
    .text._ZN10serde_json2de21Deserializer$LT$R$GT$13* .text._ZN10serde_json2de21Deserializer$LT$R$GT$7* .text._ZN17*
    .text._ZN21epicl_compiler_driver3gcc7o* .text._ZN21epicl_compiler_driver3gcc9Toolchain4*
    .text._ZN21epicl_compiler_driver4code4Code6* .text._ZN21epicl_compiler_driver4j*
    .text._ZN21epicl_compiler_driver5cache1* .text._ZN21epicl_compiler_driver5cache3*
    .text._ZN21epicl_compiler_driver5cache5Cache3* .text._ZN21epicl_compiler_driver5cache5Cache8*
    .text._ZN21epicl_compiler_driver6binary14* .text._ZN21epicl_compiler_driver6binary9*
    .text._ZN21epicl_compiler_driver6obtain57_$LT$impl$u20$epicl_compiler_driver..program..Program$GT$10*
    .text._ZN21epicl_compiler_driver6obtain57_$LT$impl$u20$epicl_compiler_driver..program..Program$GT$13*
    .text._ZN21epicl_compiler_driver6obtain57_$LT$impl$u20$epicl_compiler_driver..program..Program$GT$3*
    .text._ZN21epicl_compiler_driver6obtain57_$LT$impl$u20$epicl_compiler_driver..program..Program$GT$6obtain*
    .text._ZN21epicl_compiler_driver6obtain57_$LT$impl$u20$epicl_compiler_driver..program..Program$GT$7*
    .text._ZN21epicl_compiler_driver6obtain57_$LT$impl$u20$epicl_compiler_driver..program..Program$GT$8g*
    .text._ZN21epicl_compiler_driver6obtain57_$LT$impl$u20$epicl_compiler_driver..program..Program$GT$8i*
    .text._ZN21epicl_compiler_driver6obtain57_$LT$impl$u20$epicl_compiler_driver..program..Program$GT$8p*
    .text._ZN21epicl_compiler_driver6stages5* .text._ZN21epicl_compiler_driver7o*
    .text._ZN21epicl_compiler_driver7program7Program12k* .text._ZN21epicl_compiler_driver7program7Program15*
    .text._ZN21epicl_compiler_driver7program7Program3* .text._ZN21epicl_compiler_driver7program7Program7*
    .text._ZN21epicl_compiler_driver8building59_$LT$impl$u20$epicl_compiler_driver..compiler..Compiler$GT$4m*
    .text._ZN21epicl_compiler_driver8building59_$LT$impl$u20$epicl_compiler_driver..compiler..Compiler$GT$5*
    .text._ZN21epicl_compiler_driver8c* .text._ZN21epicl_compiler_driver8r* .text._ZN3std2*
    .text._ZN3std3sys9backtrace28__rust_begin_short_backtrace*
    .text._ZN3std4sync4once4Once15call_once_force28_$u7b$$u7b$closure$u7d$$u7d$* .text._ZN3std6*
    .text._ZN42_$LT$$RF$T$u20$as$u20$core..fmt..Debug$GT$3fmt* .text._ZN44*
    .text._ZN4core3ops8function6FnOnce40call_once$u7b$$u7b$vtable.shim$u7d$$u7d$* .text._ZN4core3ops8function6FnOnce9*
    .text._ZN4core3ptr116* .text._ZN4core3ptr41* .text._ZN4core3ptr42* .text._ZN4core3ptr48* .text._ZN4core3ptr62d*
    .text._ZN4core3ptr65* .text._ZN4core3ptr67* .text._ZN4core3ptr83* .text._ZN4core3ptr84* .text._ZN58*
    .text._ZN5alloc1* .text._ZN5alloc4sync16Arc$LT$T$C$A$GT$9drop_slow* .text._ZN63* .text._ZN7* .text._ZN80_$LT$s*
    .text._ZN86_$LT$core..marker..PhantomData$LT$T$GT$$u20$as$u20$serde_core..de..DeserializeSeed$GT$11deserialize*
    .text._ZN9epicl_abi6launch1_86* .text.unlikely._ZN3* .text.unlikely._ZN5* .text.unlikely._ZN9*)
*epicl_config.*(.text._R* .text._ZN1* .text._ZN3* .text._ZN4core3ptr4* .text._ZN4core3s* .text._ZN65* .text._ZN8*
    .text.unlikely._ZN3* .text.unlikely._ZN5*)
*epicl_device_cpu.*(.text._R* .text._ZN116* .text._ZN13* .text._ZN16epicl_device_cpu3* .text._ZN16epicl_device_cpu4h*
    .text._ZN16epicl_device_cpu4o* .text._ZN16epicl_device_cpu5tiers5* .text._ZN16epicl_device_cpu5tiers6Handle1*
    .text._ZN16epicl_device_cpu5tiers6Handle6* .text._ZN16epicl_device_cpu6k* .text._ZN16epicl_device_cpu6launch3Run13*
    .text._ZN16epicl_device_cpu6launch3Run6* .text._ZN16epicl_device_cpu6launch7* .text._ZN16epicl_device_cpu6lo*
    .text._ZN36* .text._ZN3std3sys1* .text._ZN3std3sys9backtrace28__rust_begin_short_backtrace*
    .text._ZN3std4sync4once4Once1* .text._ZN44*
    .text._ZN4core3ops8function6FnOnce40call_once$u7b$$u7b$vtable.shim$u7d$$u7d$* .text._ZN4core3ptr12*
    .text._ZN4core3ptr3* .text._ZN4core3ptr56* .text._ZN4core3ptr9* .text._ZN68*
    .text._ZN71_$LT$epicl_device_cpu..Cpu$u20$as$u20$epicl_runtime..device..Device$GT$10*
    .text._ZN71_$LT$epicl_device_cpu..Cpu$u20$as$u20$epicl_runtime..device..Device$GT$6* .text._ZN81_$LT$epicl_d*
    .text._ZN86_$LT$epicl_device_cpu..memory..Memory$u20$as$u20$epicl_runtime..device..HostMemory$GT$4c*
    .text._ZN86_$LT$epicl_device_cpu..memory..Memory$u20$as$u20$epicl_runtime..device..HostMemory$GT$8* .text._ZN88*
    .text._ZN9* .text.unlikely._ZN3* .text.unlikely._ZN5*)
*epicl_device_epiphany.*(.text._RNvN* .text._RNvXsZ* .text._RNvXsq* .text._ZN21epicl_device_epiphany4o*
    .text._ZN21epicl_device_epiphany5board4Site4* .text._ZN21epicl_device_epiphany6select*
    .text._ZN21epicl_device_epiphany9h* .text._ZN4core3ptr4* .text._ZN4core4iter8*)
*epicl_device_remote.*(.text._RNvXsq* .text._ZN19epicl_device_remote6client11* .text._ZN4core3ptr3*)
*epicl_ir.*(.text._RNvX* .text._ZN10serde_core2de5* .text._ZN10serde_json2de21Deserializer$LT$R$GT$12*
    .text._ZN10serde_json2de21Deserializer$LT$R$GT$13* .text._ZN10serde_json2de21Deserializer$LT$R$GT$7* .text._ZN11*
    .text._ZN13* .text._ZN17* .text._ZN4core3ptr101* .text._ZN4core3ptr43* .text._ZN4core3ptr49* .text._ZN4core3ptr5*
    .text._ZN4core3s* .text._ZN4core4iter6* .text._ZN4core4iter8adapters8* .text._ZN5*
    .text._ZN62_$LT$T$u20$as$u20$alloc..vec..spec_from_elem..SpecFromElem$GT$9from_elem* .text._ZN80*
    .text._ZN86_$LT$core..marker..PhantomData$LT$T$GT$$u20$as$u20$serde_core..de..DeserializeSeed$GT$11deserialize*
    .text._ZN8epicl_ir11instruction8* .text._ZN8epicl_ir4text5n* .text._ZN8epicl_ir4text5parse4Body5*
    .text._ZN8epicl_ir4text5parse4Body7* .text._ZN8epicl_ir4text5parse4Body8* .text._ZN8epicl_ir4text5parse5*
    .text._ZN8epicl_ir4text5parse6* .text._ZN8epicl_ir4text5parse8* .text._ZN8epicl_ir4text5parse9*
    .text._ZN8epicl_ir5a* .text._ZN8epicl_ir5reach10* .text._ZN8epicl_ir5t* .text._ZN8epicl_ir6memory13*
    .text._ZN8epicl_ir6mo* .text._ZN8epicl_ir6verify1* .text._ZN8epicl_ir6verify4* .text._ZN8epicl_ir6verify6*
    .text._ZN8epicl_ir7builder7Builder4* .text._ZN8epicl_ir7builder7Builder5* .text._ZN8epicl_ir7builder7Builder6o*
    .text._ZN8epicl_ir7builder7Builder9t* .text._ZN8epicl_ir8analysis3* .text._ZN8epicl_ir8function8*
    .text._ZN9hashbrown1* .text._ZN9hashbrown3raw1* .text.unlikely._ZN5*
    .text.unlikely._ZN9hashbrown3raw21RawTable$LT$T$C$A$GT$14reserve_rehash*)
*epicl_lower_epiphany.*(.text._R*)
*epicl_os.*(.text._R* .text._ZN106_$LT$core..iter..adapters..f* .text._ZN11* .text._ZN3* .text._ZN4core3ptr20*
    .text._ZN4core3ptr4* .text._ZN4core3s* .text._ZN4core4* .text._ZN8epicl_os1* .text._ZN8epicl_os4*
    .text._ZN8epicl_os5p* .text._ZN8epicl_os8affinity4* .text._ZN8epicl_os8affinity5* .text._ZN8epicl_os8t* .text.u*)
*epicl_passes.*(.text._RNvX* .text._ZN12epicl_passes7c* .text._ZN12epicl_passes7i*
    .text._ZN139_$LT$smallvec..SmallVec$LT$A$GT$$u20$as$u20$core..iter..traits..collect..FromIterator$LT$$LT$A$u20$as$u20$smallvec..Array$GT$..Item$GT$$GT$9from_iter*
    .text._ZN4core3ptr43* .text._ZN4core3ptr49* .text._ZN4core3ptr54* .text._ZN4core3ptr72* .text._ZN4core6*
    .text._ZN62_$LT$T$u20$as$u20$alloc..vec..spec_from_elem..SpecFromElem$GT$9from_elem* .text._ZN67* .text._ZN68*
    .text._ZN72* .text._ZN8e* .text.unlikely._ZN5alloc7raw_vec2*)
*epicl_pipeline.*(.text._R*)
*epicl_runtime.*(.text._R* .text._ZN111* .text._ZN13epicl_runtime13device_object12DeviceObject4*
    .text._ZN13epicl_runtime13device_object12DeviceObject6* .text._ZN13epicl_runtime13device_object12DeviceObject8*
    .text._ZN13epicl_runtime13device_object6* .text._ZN13epicl_runtime5event5Event1*
    .text._ZN13epicl_runtime5event5Event4w* .text._ZN13epicl_runtime5q* .text._ZN13epicl_runtime6h*
    .text._ZN13epicl_runtime6kernel6Kernel12* .text._ZN13epicl_runtime6kernel6Kernel3*
    .text._ZN13epicl_runtime6kernel6Kernel8* .text._ZN13epicl_runtime6kernel6Kernel9p* .text._ZN13epicl_runtime6launch1*
    .text._ZN13epicl_runtime6launch3* .text._ZN13epicl_runtime6launch47_$LT$impl$u20$epicl_runtime..kernel..Kernel$GT$4*
    .text._ZN13epicl_runtime6launch6* .text._ZN13epicl_runtime6memory5fl* .text._ZN13epicl_runtime6memory6Memory11*
    .text._ZN13epicl_runtime6memory6Memory6* .text._ZN13epicl_runtime6memory6Memory8*
    .text._ZN13epicl_runtime6memory6shared17SharedAllocations4fi* .text._ZN13epicl_runtime6memory8transfer4*
    .text._ZN13epicl_runtime6memory8transfer5* .text._ZN13epicl_runtime7command7Command3*
    .text._ZN13epicl_runtime7command7Command7* .text._ZN13epicl_runtime7command7Command8*
    .text._ZN13epicl_runtime7context7Context3* .text._ZN13epicl_runtime7program7Program11*
    .text._ZN13epicl_runtime7program7Program3* .text._ZN13epicl_runtime7program7Program5*
    .text._ZN13epicl_runtime7program9* .text._ZN13epicl_runtime8* .text._ZN13epicl_runtime9scheduler5*
    .text._ZN13epicl_runtime9scheduler9Scheduler12* .text._ZN13epicl_runtime9scheduler9Scheduler4*
    .text._ZN13epicl_runtime9scheduler9Scheduler7* .text._ZN3std3* .text._ZN3std4sync4once4Once1*
    .text._ZN4core3ops8function6FnOnce40call_once$u7b$$u7b$vtable.shim$u7d$$u7d$* .text._ZN4core3ptr102*
    .text._ZN4core3ptr11* .text._ZN4core3ptr14* .text._ZN4core3ptr48* .text._ZN4core3ptr50*
    .text._ZN4core3ptr52drop_in_place$LT$epicl_runtime..c* .text._ZN4core3ptr55* .text._ZN4core3ptr85*
    .text._ZN4core3ptr86* .text._ZN4core3ptr98*
    .text._ZN5alloc11collections5btree3map25IntoIter$LT$K$C$V$C$A$GT$10dying_next*
    .text._ZN5alloc4sync16Arc$LT$T$C$A$GT$9drop_slow* .text._ZN72* .text.unlikely._ZN3* .text.unlikely._ZN5*)
*epicl_spirv.*(.text._R*)
*epicl_vectorise.*(.text._R* .text._ZN67_$LT$e* .text._ZN7*)
*epicl_workgroup.*(.text._R* .text._ZN67_$LT$epicl_i* .text._ZN7*)
*fastrand.*(.text.*)
*goblin.*(.text._ZN10* .text._ZN111* .text._ZN116* .text._ZN6* .text._ZN9* .text.u*)
*memmap2.*(.text.*)
*serde_json.*(.text._R* .text._ZN10serde_json4read9* .text._ZN68*
    .text._ZN70_$LT$serde_json..read..SliceRead$u20$as$u20$serde_json..read..Read$GT$9*
    .text.unlikely._ZN10serde_json4read9*)
*std.*(.text._RINvNt*3std2* .text._RINvNt*4core3ptr13drop_in_placeNtNtNt*3std2* .text._RINvNt*4core3ptr13drop_in_placeS*
    .text._RINvNtNtNtNt*3std3* .text._RINvNv* .text._RNCNvNtN* .text._RNv*7__* .text._RNvMNt*3std4*
    .text._RNvMNtNt*3std6* .text._RNvMNtNtNt*3std4* .text._RNvMNtNtNtNt*3std3* .text._RNvMs0_N*
    .text._RNvMs16_Nt*3std4pathNtB6_4Path11* .text._RNvMs16_Nt*3std4pathNtB6_4Path13*
    .text._RNvMs16_Nt*3std4pathNtB6_4Path5* .text._RNvMs16_Nt*3std4pathNtB6_4Path6* .text._RNvMs2_Nt*3std2*
    .text._RNvMs5* .text._RNvMs8_Nt*3std4* .text._RNvMsF* .text._RNvMs_NtNt*3std6* .text._RNvMsi_NtNtNt*3std3s*
    .text._RNvMsl* .text._RNvMsn* .text._RNvMso* .text._RNvNt*3std2* .text._RNvNt*3std3env7_* .text._RNvNt*3std7*
    .text._RNvNt*3std9panicking8* .text._RNvNt*5a* .text._RNvNtNt*3std3sys2fs1* .text._RNvNtNt*3std3sys2fs8*
    .text._RNvNtNt*3std6* .text._RNvNtNtNt*3std3sys2fs4unix9* .text._RNvNtNtNt*3std3sys4* .text._RNvNtNtNt*3std3sys6*
    .text._RNvNtNtNtNt*3std3sys1* .text._RNvNtNtNtNt*3std3sys2i*
    .text._RNvNtNtNtNtNt*3std3sys3pal4unix14stack_overflow3* .text._RNvNvM* .text._RNvNvNt*3std2fs4* .text._RNvNvNtN*
    .text._RNvXNt* .text._RNvXs1Y* .text._RNvXs1_* .text._RNvXs4* .text._RNvXsZ* .text._RNvXs_NtNt*4core3str7*
    .text._RNvXsa* .text._RNvXsb* .text._RNvXsi* .text._RNvXsj* .text._RNvXsq* .text.unlikely._RINvNv*
    .text.unlikely._RNvMNtNtNtN* .text.unlikely._RNvMs0* .text.unlikely._RNvMs3_Nt*5alloc7raw_vecINtB5_6RawVecI*
    .text.unlikely._RNvMs4* .text.unlikely._RNvN*)
*std_detect.*(.text.*)
*target_lexicon.*(.text._R*)
*tempfile.*(.text._ZN8tempfile4file1* .text._ZN8tempfile4file3imp8platform7* .text._ZN8tempfile4u*)
*toml.*(.text._R*)
*toml_edit.*(.text._RNvX*)
} } INSERT BEFORE .text;
SECTIONS { .rodata.start : {
*alloc.*(.rodata .rodata.*)
*blake3.*(.rodata .rodata.*)
*core.*(.rodata .rodata.*)
*epicl.*(.rodata .rodata.*)
*epicl_abi.*(.rodata .rodata.*)
*epicl_builtins.*(.rodata .rodata.*)
*epicl_clc.*(.rodata .rodata.*)
*epicl_compiler_driver.*(.rodata .rodata.*)
*epicl_config.*(.rodata .rodata.*)
*epicl_device_cpu.*(.rodata .rodata.*)
*epicl_device_epiphany.*(.rodata .rodata.*)
*epicl_device_remote.*(.rodata .rodata.*)
*epicl_ir.*(.rodata .rodata.*)
*epicl_os.*(.rodata .rodata.*)
*epicl_passes.*(.rodata .rodata.*)
*epicl_runtime.*(.rodata .rodata.*)
*epicl_vectorise.*(.rodata .rodata.*)
*epicl_workgroup.*(.rodata .rodata.*)
*goblin.*(.rodata .rodata.*)
*serde_json.*(.rodata .rodata.*)
*std.*(.rodata .rodata.*)
*std_detect.*(.rodata .rodata.*)
*tempfile.*(.rodata .rodata.*)
} } INSERT BEFORE .rodata;
